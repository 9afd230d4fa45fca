-- The time after which a tenth of the pairs began.
SELECT max(first_at) AS cut_at
FROM (
    SELECT
        min(rated_at) AS first_at,
        cume_dist() OVER (ORDER BY min(rated_at) ASC NULLS FIRST) AS share
    FROM _timeline
    WHERE is_liked = 1
    GROUP BY id, rater
) AS beginnings
WHERE share <= 0.9
