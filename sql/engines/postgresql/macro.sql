CREATE FUNCTION {{ name | quote }}(
    {% for each in parameters %}
    {{ each.argument }} {{ each.type }}{{ " DEFAULT " ~ each.default if each.default }}{{ "," if not loop.last }}
    {% endfor %}
)
RETURNS TABLE ({{ columns | map("join", " ") | join(", ") }})
{% if has_queries %}
{# A function with a setting is never inlined, and only PL/pgSQL would keep its plan. #}
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS {% filter literal %}
#variable_conflict use_column
BEGIN RETURN QUERY
SELECT {% for column, type in columns %}CAST(found.{{ column }} AS {{ type }}){{ ", " if not loop.last }}{% endfor %} FROM (
{{ select }}
) AS found;
END{% endfilter %}
{% else %}
LANGUAGE sql STABLE
AS {{ select | literal }}
{% endif %}
