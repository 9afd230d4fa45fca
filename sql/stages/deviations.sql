{# What the biases have to explain. #}
SELECT
    id,
    rater,
    {{ rating_minus_mean("global") | indent }} AS deviation
FROM {{ ref("ratings") }}
CROSS JOIN {{ ref("statistics", side="global") }}
