SELECT
    id,
    rater,
    rating
FROM {{ ref("ratings") }}
WHERE rating < 0
LIMIT 1
