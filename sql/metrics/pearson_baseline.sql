-- Overlap cosine of what is left of each rating after the global mean and both biases, shrunk
-- towards 0 for small overlaps (Koren, 2010).
-- @undefined fewer than two ratings are shared, or a norm is 0
-- @param shrinkage = 100 (0..): h in (n - 1) / (n - 1 + h), in place of the common shrinkage
-- @param item_penalty = 10 (0..): added to an item's count, to pull its bias towards 0
-- @param user_penalty = 15 (0..): added to a user's count, to pull their bias towards 0
-- @bounded
-- @needs_ratings
SELECT rating_minus_global_mean - user_bias - item_bias AS value
FROM ratings;

SELECT
    sum(x * y) / nullif(sqrt(sum(x * x)) * sqrt(sum(y * y)), 0) AS correlation,
    CASE WHEN n > 1 THEN correlation * (n - 1) / (n - 1 + {{ shrinkage }}) END AS score
FROM pairs;
