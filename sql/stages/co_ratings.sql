{# One row for each pair, with the sums that the metric needs. #}
SELECT
    id,
    neighbour_id,
    {% for name, term in formula.sums.items() %}
    {% set total = "sum(" ~ term | portable ~ ")" %}
    {{ double(total) if formula.custom else total }} AS {{ name }},
    {% endfor %}
    {% if probe %}
    {# Unshifted sums are quicker, and right as long as this stays 0. #}
    max(CASE WHEN {{ exact("x") }} AND {{ exact("y") }} THEN 0 ELSE 1 END) AS inexact,
    {% endif %}
    {{ double("count(*)") }} AS n
FROM {{ ref("overlap") }}
GROUP BY id, neighbour_id
