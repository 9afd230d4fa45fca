-- How often each rating is given.
SELECT
    rating,
    count(*) AS times,
    sum(count(*)) OVER (ORDER BY rating ASC) AS at_most,
    sum(count(*)) OVER () AS total
FROM _ratings
GROUP BY rating
