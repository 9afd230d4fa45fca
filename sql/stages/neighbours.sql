{# Each entity's best k, or all of them in order. #}
SELECT * FROM (
    SELECT
        id,
        neighbour_id,
        score,
        overlap,
        row_number() OVER (
            PARTITION BY id
            ORDER BY {{ best_first() | indent(12) }}
        ) AS rank
    FROM {{ ref("scores") }}
) AS ranked
{% if k %}
WHERE rank <= {{ k }}
{% endif %}
