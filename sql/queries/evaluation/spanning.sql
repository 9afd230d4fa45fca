-- How many users there are, and how many of them began pairs on both sides of the cut.
SELECT count(*) AS users, count(*) FILTER (spans) AS spanning
FROM (
    SELECT min(began) <= {{ cut | literal }} AND max(began) > {{ cut | literal }} AS spans
    FROM (SELECT id, min(coalesce(rated_at, '-infinity')) AS began FROM timeline GROUP BY id, rater)
    GROUP BY id
)
