-- What both have, as a share of their mean size.
-- @bounded
SELECT 2 * n / (x_count + y_count) AS score
FROM pairs;
