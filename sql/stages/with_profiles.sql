{% set counts = formula.profile_names | reject("==", "squares") | list %}
{% if formula.profile_names or formula.totals %}
-- The pair's sums beside what the score needs to know of each whole profile.
SELECT
    {% filter commas %}
    pair.*
    {% for name in counts %}
    own.entity_{{ name }} AS x_{{ name }}
    other.entity_{{ name }} AS y_{{ name }}
    {% endfor %}
    {% if "squares" in formula.profile_names %}
    own_norm.squares AS x_squares
    other_norm.squares AS y_squares
    {% endif %}
    {% for name in formula.totals %}
    totals.{{ name }}
    {% endfor %}
    {% endfilter +%}
FROM _both_ways AS pair
{% if counts %}
INNER JOIN _entity_statistics AS own ON pair.id = own.id
INNER JOIN _entity_statistics AS other ON pair.neighbour_id = other.id
{% endif %}
{% if "squares" in formula.profile_names %}
INNER JOIN _norms AS own_norm ON pair.id = own_norm.id
INNER JOIN _norms AS other_norm ON pair.neighbour_id = other_norm.id
{% endif %}
{% if formula.totals %}
CROSS JOIN _global_statistics AS totals
{% endif %}
{% else %}
SELECT * FROM _both_ways
{% endif %}
