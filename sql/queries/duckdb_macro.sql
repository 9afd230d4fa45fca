CREATE MACRO {{ name | quote }}(
    seed_id,
    {% for argument, default in numbers.items() %}
    {{ argument }} := {{ double(default) }},
    {% endfor %}
    k := 10
) AS TABLE
{{ select }}
