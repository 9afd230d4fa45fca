-- How often each rating is given.
SELECT
    rating,
    times,
    sum(times) OVER (ORDER BY rating ASC) AS at_most,
    sum(times) OVER () AS total
FROM _frequencies
