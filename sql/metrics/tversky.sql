-- Jaccard with a weight on what each side has alone.
-- @param alpha = 1 (0..): the weight on what only the id has
-- @param beta = 1 (0..): the weight on what only the neighbour has
-- @bounded
SELECT n / (n + {{ alpha }} * (x_count - n) + {{ beta }} * (y_count - n)) AS score
FROM pairs;
