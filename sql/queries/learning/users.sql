-- A number for each user who is learned from, the same on every engine.
SELECT
    user_id,
    CAST(row_number() OVER (ORDER BY {{ ascending("user_id", "users") }}) - 1 AS INTEGER) AS user_number
FROM (SELECT DISTINCT rater AS user_id FROM _ratings) AS everyone
WHERE user_id NOT IN (SELECT user_id FROM _outsized)
