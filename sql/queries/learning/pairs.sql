-- What is learned from: the liked pairs, as numbers. Of a time, only its place in order is kept.
SELECT
    {% if source.kind != "pairs" %}
    rated.rating,
    {% endif %}
    {% if learned.memory %}
    CAST(rank() OVER (ORDER BY rated.rated_at ASC NULLS FIRST) AS INTEGER) AS moment,
    {% endif %}
    users.user_number,
    items.rank - 1 AS item_number
FROM _ratings AS rated
INNER JOIN _users AS users ON rated.rater = users.user_id
INNER JOIN _popularity AS items ON rated.id = items.item_id
WHERE {{ likes("rated.rating") }}
