-- What is learned from: the liked pairs, as numbers.
SELECT
    {% if source.kind != "pairs" %}
    rated.rating,
    {% endif %}
    {% if learned.memory %}
    rated.rated_at AS latest_at,
    {% endif %}
    users.user_number,
    items.rank - 1 AS item_number
FROM _ratings AS rated
INNER JOIN _users AS users ON rated.rater = users.user_id
INNER JOIN _popularity AS items ON rated.id = items.item_id
WHERE {{ likes("rated.rating") }}
