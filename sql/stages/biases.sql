{# One half of a round of alternating least squares, from 0 and items first, as Surprise does. #}
{% set other_side = "user" if side == "item" else "item" %}
{% set earlier = round - 1 if side == "item" else round %}
{% set own_key, other_key = key(side ~ "s"), key(other_side ~ "s") %}
{% set over = " OVER (PARTITION BY " ~ own_key ~ ")" if running else "" %}
{% set left = "deviation - " ~ other_side ~ "_bias" if earlier else "deviation" %}
{% set bias = "sum(" ~ left ~ ")" ~ over ~ " / (count(*)" ~ over ~ " + " ~ formula.penalties[side] ~ ")" %}
{% if dialect.shares_ctes %}
SELECT
    {{ own_key }},
    {{ bias }} AS {{ side }}_bias
FROM {{ ref("deviations") }}
{% if earlier %}
INNER JOIN {{ ref("biases", side=other_side, round=earlier) }} USING ({{ other_key }})
{% endif %}
GROUP BY {{ own_key }}
{% elif running %}
{# An engine that writes out each use of a CTE gets one chain of windows, not twenty joins. #}
SELECT
    id,
    rater,
    deviation,
    {{ bias }} AS {{ side }}_bias
FROM {{ ref("biases", running=running, side=other_side, round=earlier) if earlier else ref("deviations") }}
{% else %}
SELECT
    {{ own_key }},
    max({{ side }}_bias) AS {{ side }}_bias
FROM {{ ref("biases", running="running", side=side, round=round) }}
GROUP BY {{ own_key }}
{% endif %}
