SELECT
    id,
    rater
FROM {{ ref("source") }}
GROUP BY id, rater
HAVING count(*) > 1
LIMIT 1
