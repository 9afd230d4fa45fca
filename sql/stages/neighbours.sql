-- Each id's neighbours in order. Scores that agree to 12 digits are tied.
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
    FROM _scores
) AS ranked
{% if k %}
WHERE rank <= {{ k }}
{% endif %}
