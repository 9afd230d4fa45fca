SELECT 1 AS found FROM {{ ref("values") }}
WHERE NOT ({{ exact("value") }})
LIMIT 1
