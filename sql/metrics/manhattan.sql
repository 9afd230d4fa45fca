-- 1 / (1 + the sum of the absolute differences between the shared ratings).
-- @bounded
-- @needs_ratings
SELECT 1 / (1 + sum(abs(x - y))) AS score
FROM pairs;
