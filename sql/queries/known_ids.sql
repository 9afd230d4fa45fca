SELECT DISTINCT id FROM {{ ref("source") }}
WHERE id {{ seeds }}
