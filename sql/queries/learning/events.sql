-- The time of every row behind the sample's pairs.
SELECT sampled.*, event.rated_at
FROM _source AS event
INNER JOIN _users AS users ON event.rater = users.user_id
INNER JOIN _popularity AS items ON event.id = items.item_id
INNER JOIN _sample AS sampled
    ON users.user_number = sampled.user_number AND items.rank - 1 = sampled.item_number
