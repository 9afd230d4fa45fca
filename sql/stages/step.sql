{# The metric and its adjustments, one layer at a time, since SQL cannot reuse a name in place. #}
SELECT
    *,
    {% for name, expression in formula.layers[layer - 1] %}
    {{ expression | portable | indent }} AS {{ name }}{{ "," if not loop.last }}
    {% endfor %}
FROM {{ ref("step", layer=layer - 1) if layer > 1 else ref("sides") }}
{{ fence() }}
