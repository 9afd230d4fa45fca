-- Sums that were made once for a pair serve it both ways, with x and y swapped.
SELECT * FROM _co_ratings
{% if half %}
UNION ALL
SELECT
    neighbour_id,
    id,
    {% for name in formula.sums %}
    {{ formula.mirrors[name] }},
    {% endfor %}
    n
FROM _co_ratings
{% endif %}
