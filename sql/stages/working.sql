{# The metric's lines and its adjustments, a layer at a time: SQL cannot reuse a name in place. #}
SELECT
    *,
    {% for name, expression in formula.layers[turn - 1] %}
    {% if name in formula.notes %}
    -- {{ formula.notes[name] }}
    {% endif %}
    {{ expression | portable | indent }} AS {{ name }}{{ "," if not loop.last }}
    {% endfor %}
FROM {{ ref("working", turn - 1) if turn > 1 else ref("with_profiles") }}
