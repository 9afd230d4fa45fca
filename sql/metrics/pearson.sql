-- Pearson's correlation of the shared ratings, with means taken over the overlap.
-- @undefined fewer than two ratings are shared, or one side's are all the same
-- @bounded
-- @needs_ratings
-- @shift_invariant
SELECT
    n * sum(x * y) - sum(x) * sum(y) AS covariation,
    n * sum(x * x) - sum(x) * sum(x) AS x_variation,
    n * sum(y * y) - sum(y) * sum(y) AS y_variation,
    -- A side whose ratings are all the same has no correlation.
    CASE
        WHEN x_variation > 0 AND y_variation > 0
            THEN covariation / (sqrt(x_variation) * sqrt(y_variation))
    END AS score
FROM pairs;
