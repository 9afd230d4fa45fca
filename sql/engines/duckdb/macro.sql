CREATE MACRO {{ name | quote }}(
    {{ seed }},
    {% for argument, default in numbers.items() %}
    {{ argument }} := CAST({{ default }} AS DOUBLE),
    {% endfor %}
    {{ limit }} := 10
) AS TABLE
{{ select }}
