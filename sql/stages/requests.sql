{# The pairs to predict. An engine with strict types has to be told what a bare value is. #}
{% macro typed(value, axis) -%}
{% set declared = not dialect.loose_types and source.ids(axis).declared %}
{{ "CAST(" ~ value ~ " AS " ~ declared ~ ")" if declared else value }} AS {{ key(axis) }}
{%- endmacro %}
{% if pairs %}
{% for id, rater in pairs %}
SELECT {{ typed(id | literal, of) }}, {{ typed(rater | literal, opposite(of)) }}{{ " UNION ALL" if not loop.last }}
{% endfor %}
{% else %}
SELECT
    {{ typed(user, "users") }},
    {{ typed(item, "items") }}
{% endif %}
