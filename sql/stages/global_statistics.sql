-- What the metric needs to know of all the ratings.
SELECT
    {{ statistics("global") | indent }}
FROM _ratings
