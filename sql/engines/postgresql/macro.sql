CREATE FUNCTION {{ name | quote }}(
    {{ seed }} {{ seed_type }}{{ "[]" if form == "basket" }},
    {{ limit }} INTEGER DEFAULT 10{{ "," if numbers }}
    {% for argument, default in numbers.items() %}
    {{ argument }} DOUBLE DEFAULT {{ default }}{{ "," if not loop.last }}
    {% endfor %}
)
{% if form == "neighbours" %}
RETURNS TABLE (neighbour_id {{ id_type }}, score DOUBLE, overlap INTEGER)
{% else %}
RETURNS TABLE (item_id {{ id_type }}, score DOUBLE, basis TEXT)
{% endif %}
LANGUAGE sql STABLE
{# Only where it is needed, as it keeps the planner from inlining the function. #}
{% if has_queries %}
SET search_path FROM CURRENT
{% endif %}
AS {{ select | literal }}
