SELECT
    id,
    avg(rating) AS mean
FROM _ratings
GROUP BY id
