-- Every row of one user in k, as numbers. A pair that is no longer liked may have been at the cut.
SELECT items.rank - 1 AS id, users.user_number AS rater, event.rated_at, event.rating
FROM _source AS event
INNER JOIN _users AS users ON event.rater = users.user_id
INNER JOIN _popularity AS items ON event.id = items.item_id
{% if source.max_per_user %}
INNER JOIN _sample AS capped ON users.user_number = capped.user_number AND items.rank - 1 = capped.item_number
{% endif %}
WHERE items.score > 0 AND users.user_number % {{ k }} = 0
