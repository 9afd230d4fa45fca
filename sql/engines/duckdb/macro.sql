CREATE MACRO {{ name | quote }}(
    {% for each in parameters %}
    {{ each.argument }}{{ " := " ~ each.default if each.default }}{{ "," if not loop.last }}
    {% endfor %}
) AS TABLE
{{ select }}
