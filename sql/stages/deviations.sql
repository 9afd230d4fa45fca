-- Each rating less the global mean, which is what the biases have to explain.
SELECT
    id,
    rater,
    {{ rating_minus_mean("global") | indent }} AS deviation
FROM _ratings
CROSS JOIN _global_statistics
