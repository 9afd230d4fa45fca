{# An undefined score is no row. NULL, NaN and infinity all fail the comparison. #}
SELECT
    id,
    neighbour_id,
    {{ double("score") ~ " AS " if formula.custom }}score,
    {% if probe %}
    inexact,
    {% endif %}
    CAST(n AS INTEGER) AS overlap
FROM {{ ref("step", layer=formula.layers | length) }}
WHERE abs(score) < 1e300{{ " OR inexact > 0" if probe }}
