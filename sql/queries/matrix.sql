{# For a build: the values under dense numbers, sorted so that a block's rows lie together. #}
SELECT
    profiles.id,
    raters.number AS rater,
    valued.value
FROM {{ ref("values") }} AS valued
INNER JOIN profiles ON valued.id = profiles.original
INNER JOIN (
    SELECT
        rater,
        CAST(row_number() OVER () AS INTEGER) AS number
    FROM (SELECT DISTINCT rater FROM {{ ref("values") }}) AS distinct_raters
) AS raters ON valued.rater = raters.rater
ORDER BY profiles.id, raters.number
