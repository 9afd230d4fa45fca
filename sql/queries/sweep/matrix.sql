-- The values under dense numbers, sorted so that a block's rows lie together.
SELECT
    profiles.id,
    raters.number AS rater,
    valued.value
FROM _values AS valued
INNER JOIN profiles ON valued.id = profiles.original
INNER JOIN (
    SELECT
        rater,
        CAST(row_number() OVER () AS INTEGER) AS number
    FROM (SELECT DISTINCT rater FROM _values) AS distinct_raters
) AS raters ON valued.rater = raters.rater
ORDER BY profiles.id ASC, raters.number ASC
