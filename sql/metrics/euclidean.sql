-- 1 / (1 + d), where d is the straight-line distance between the shared ratings.
-- @bounded
-- @needs_ratings
SELECT
    sqrt(sum((x - y) * (x - y))) AS distance,
    1 / (1 + distance) AS score
FROM pairs;
