-- Each id's mean and spread. One that never varies takes the spread of all the ratings.
SELECT
    id,
    mean,
    CASE
        WHEN min(rating) < max(rating) THEN sqrt(avg((rating - mean) * (rating - mean)))
        ELSE (
            SELECT coalesce(nullif(sqrt(avg((rating - mean) * (rating - mean))), 0), 1)
            FROM _ratings CROSS JOIN _scale
        )
    END AS spread
FROM _ratings
INNER JOIN _means USING (id)
GROUP BY id, mean
