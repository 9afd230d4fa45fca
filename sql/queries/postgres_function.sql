{% set id_type = id_type or source.relation ~ "." ~ (source.ids(of).column | quote) ~ "%TYPE" %}
CREATE FUNCTION {{ name | quote }}(
    seed_id {{ id_type }},
    k INTEGER DEFAULT 10{{ "," if numbers }}
    {% for argument, default in numbers.items() %}
    {{ argument }} {{ dialect.double }} DEFAULT {{ default }}{{ "," if not loop.last }}
    {% endfor %}
)
RETURNS TABLE (neighbour_id {{ id_type }}, score {{ dialect.double }}, overlap INTEGER)
LANGUAGE sql STABLE
AS {{ select | literal }}
