-- What both have, as a share of what either has. Also called Tanimoto.
-- @bounded
SELECT n / (x_count + y_count - n) AS score
FROM pairs;
