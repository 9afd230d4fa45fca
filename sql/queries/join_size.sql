-- Comparing ids joins each rater's ratings with each other.
SELECT
    count(*) AS raters,
    coalesce(sum(size * size), 0) AS joined_rows
FROM (SELECT CAST(count(*) AS DOUBLE) AS size FROM _ratings GROUP BY rater) AS sizes
