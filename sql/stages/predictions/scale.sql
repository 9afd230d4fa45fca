SELECT
    min(rating) AS lowest,
    max(rating) AS highest,
    avg(rating) AS mean
FROM _ratings
