-- How likely a neighbour is to earn a weight for the id: what they share, against its popularity.
-- @undefined never
-- @param damping = 0.4 (0..1): a user counts 1 / their number of items to this power
SELECT 1 / power(rater_count, {{ damping }} / 2) AS value
FROM ratings;

SELECT sum(x * y) / power(y_count + 20, 0.8) AS score
FROM pairs;
