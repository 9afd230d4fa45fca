SELECT
    neighbour_id,
    score,
    overlap
FROM {{ ref("neighbours") }}
WHERE id {{ seeds }}{{ allowed("neighbour_id") }}
{% if other %}
AND neighbour_id {{ other }}
{% endif %}
ORDER BY rank
{% if limit %}
LIMIT {{ limit }}
{% endif %}
