{# The pair's sums beside what the score needs to know of each whole profile. #}
{% set profile = ["count", "total"] | select("in", formula.profile_names) | list %}
{% set squares = "squares" in formula.profile_names %}
{% if profile or squares or formula.totals %}
SELECT
    {% filter commas %}
    pair.*
    {% for side in ("x", "y") %}
    {% for name in profile %}
    {{ side }}_profile.entity_{{ name }} AS {{ side }}_{{ name }}
    {% endfor %}
    {% if squares %}
    {{ side }}_norm.squares AS {{ side }}_squares
    {% endif %}
    {% endfor %}
    {% for name in formula.totals %}
    totals.{{ name }}
    {% endfor %}
    {% endfilter %}
FROM {{ ref("directions") }} AS pair
{% for side, column in (("x", "id"), ("y", "neighbour_id")) %}
{% if profile %}
INNER JOIN {{ ref("statistics", side="entity") }} AS {{ side }}_profile ON pair.{{ column }} = {{ side }}_profile.id
{% endif %}
{% if squares %}
INNER JOIN {{ ref("norms") }} AS {{ side }}_norm ON pair.{{ column }} = {{ side }}_norm.id
{% endif %}
{% endfor %}
{% if formula.totals %}
CROSS JOIN {{ ref("statistics", side="global") }} AS totals
{% endif %}
{% else %}
SELECT * FROM {{ ref("directions") }}
{% endif %}
