{# Counts, totals and means: of each entity, of each rater, or global. Only those that are used. #}
{% set group = {"entity": "id", "rater": "rater", "global": none}[side] %}
{% set centres = "rating_minus_" ~ side ~ "_mean" in formula.names %}
{% set columns = {
    side ~ "_count": double("count(*)"),
    side ~ "_total": "CASE WHEN min(rating) = max(rating) THEN min(rating) * count(*) ELSE sum(rating) END"
        if centres else "sum(rating)",
    side ~ "_mean": "avg(rating)",
    side ~ "_noise": "1e-14 * count(*) * greatest(max(rating), -min(rating))" | portable,
} %}
{% set distinct = {"entities": "id", "raters": "rater"} if not group else {} %}
SELECT
    {% filter commas %}
    {% if group %}
    {{ group }}
    {% endif %}
    {% for name, expression in columns.items() if name in formula.names %}
    {{ expression }} AS {{ name }}
    {% endfor %}
    {% for name, column in distinct.items() if name in formula.names %}
    {{ double("count(DISTINCT " ~ column ~ ")") }} AS {{ name }}
    {% endfor %}
    {% endfilter %}
FROM {{ ref("ratings", scope=scopes[side]) }}
{% if group %}
GROUP BY {{ group }}
{% endif %}
