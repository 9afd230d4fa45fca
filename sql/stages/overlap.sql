{# Values that depend on the pair's other values: ranks, or a shift. Subtracting the pair's own
   minimum keeps the digits of nearly equal ratings, and makes a constant side exactly 0. #}
{% set value = formula.pair_value
    or ("value - min(value) OVER (PARTITION BY id, neighbour_id)" if shift and formula.shift_invariant) %}
{% if value %}
{% set value = value | replace("BY id, neighbour_id", "BY neighbour_id") if one_seed else value %}
SELECT
    id,
    neighbour_id,
    {% if show_raters %}
    rater,
    {% endif %}
    {% for side in ("x", "y") %}
    {% set expression = value | substitute({"value": side}) | portable %}
    {{ (double(expression) if formula.pair_value else expression) | indent }} AS {{ side }}{{ "," if loop.first }}
    {% endfor %}
FROM {{ ref("pairs") }}
{% else %}
SELECT * FROM {{ ref("pairs") }}
{% endif %}
