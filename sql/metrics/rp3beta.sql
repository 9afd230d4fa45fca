-- The chance of a walk from the id, through a rater, to the neighbour, discounted by the
-- neighbour's popularity (Paudel et al., 2016).
-- @undefined a side's ratings total 0
-- @param alpha = 1 (0..): the power on each step's probability
-- @param beta = 1 (0..): the power on the neighbour's total; 0 gives P3alpha
-- @non_negative
SELECT
    -- The total of a rater divides each walk once, so each of its two ratings carries the root.
    CASE WHEN rating > 0 THEN power(rating / sqrt(rater_total), {{ alpha }}) ELSE 0 END AS value
FROM ratings;

SELECT sum(x * y) / nullif(power(x_total, {{ alpha }}) * power(y_total, {{ beta }}), 0) AS score
FROM pairs;
