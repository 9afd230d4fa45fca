{# The squared length of each whole profile. #}
SELECT
    id,
    sum(value * value) AS squares
FROM {{ ref("values", scope=scopes.entity) }}
GROUP BY id
