{# The ids that sort next to an unknown one, or the first few when it is not even of their type. #}
{% set rows = ref("source") %}
{% for comparison, direction in (("<", "DESC"), (">=", "ASC")) if spellings or direction == "ASC" %}
SELECT id FROM (
    SELECT DISTINCT id FROM {{ rows }}
    {% if spellings %}
    WHERE id {{ comparison }} {{ spellings[0] | literal }}
    {% endif %}
    ORDER BY id {{ direction }} LIMIT 2
) AS near
{{ "UNION" if not loop.last }}
{% endfor %}
{% if spellings %}
UNION
SELECT id FROM {{ rows }} WHERE id IN ({{ spellings | map("literal") | join(", ") }})
{% endif %}
