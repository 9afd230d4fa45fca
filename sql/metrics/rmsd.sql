-- 1 / (1 + the root of the mean squared difference between the shared ratings).
-- @bounded
-- @needs_ratings
SELECT 1 / (1 + sqrt(avg((x - y) * (x - y)))) AS score
FROM pairs;
