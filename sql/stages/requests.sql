{# The pairs to predict. #}
{% if pairs %}
{% for id, rater in pairs %}
SELECT {{ id | literal }} AS id, {{ rater | literal }} AS rater{{ " UNION ALL" if not loop.last }}
{% endfor %}
{% else %}
SELECT
    {{ user }} AS {{ key("users") }},
    {{ item }} AS {{ key("items") }}
{% endif %}
