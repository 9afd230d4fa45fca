{# One half of a round of alternating least squares, from 0 and items first, as Surprise does. #}
{% set other_side = "user" if side == "item" else "item" %}
{% set earlier = round - 1 if side == "item" else round %}
{% set own_key, other_key = key(side ~ "s"), key(other_side ~ "s") %}
SELECT
    {{ own_key }},
    sum(deviation{% if earlier %} - {{ other_side }}_bias{% endif %}) / (count(*) + {{ formula.penalties[side] }}) AS {{ side }}_bias
FROM {{ ref("deviations") }}
{% if earlier %}
INNER JOIN {{ ref("biases", side=other_side, round=earlier) }} USING ({{ other_key }})
{% endif %}
GROUP BY {{ own_key }}
