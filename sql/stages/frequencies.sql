SELECT
    rating,
    count(*) AS times
FROM _ratings
GROUP BY rating
