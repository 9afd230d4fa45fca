CREATE FUNCTION {{ name | quote }}(
    {% for each in parameters %}
    {{ each.argument }} {{ each.type }}{{ " DEFAULT " ~ each.default if each.default }}{{ "," if not loop.last }}
    {% endfor %}
)
RETURNS TABLE ({{ columns }})
LANGUAGE sql STABLE
{# Only where it is needed, as it keeps the planner from inlining the function. #}
{% if has_queries %}
SET search_path FROM CURRENT
{% endif %}
AS {{ select | literal }}
