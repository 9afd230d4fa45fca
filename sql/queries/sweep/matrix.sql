-- The values under dense numbers, sorted so that a block's rows lie together.
SELECT
    profiles.id,
    raters.number AS rater,
    valued.value
FROM _values AS valued
INNER JOIN profiles ON valued.id = profiles.original
INNER JOIN raters ON valued.rater = raters.rater
ORDER BY profiles.id ASC, raters.number ASC
