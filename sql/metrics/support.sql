-- The share of all the baskets, or users, that have both: P(id and neighbour).
-- @bounded
SELECT n / raters AS score
FROM pairs;
