-- The share of the id's profile that the neighbour has too: P(neighbour | id).
-- @bounded
SELECT n / x_count AS score
FROM pairs;
