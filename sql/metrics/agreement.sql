-- How much the two profiles overlap, times how well they agree where they do.
-- @bounded
-- @needs_ratings
SELECT rating_minus_rater_mean AS value
FROM ratings;

-- With nothing to agree or disagree on, the correlation counts as 0. It is shrunk, so that one
-- rater's disagreement cannot cancel an overlap.
SELECT
    n / (sqrt(x_count) * sqrt(y_count)) AS shared,
    coalesce(sum(x * y) / nullif(sqrt(sum(x * x)) * sqrt(sum(y * y)), 0), 0) AS correlation,
    shared * (1 + correlation * n / (n + 1)) / 2 AS score
FROM pairs;
