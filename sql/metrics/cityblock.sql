-- 1 / (1 + the count of what only one side has).
-- @bounded
SELECT 1 / (1 + x_count + y_count - 2 * n) AS score
FROM pairs;
