{# Sums that were made once for a pair serve it both ways, with x and y swapped. #}
SELECT * FROM {{ ref("co_ratings") }}
{% if mirrored %}
UNION ALL
SELECT
    neighbour_id,
    id,
    {% for name in formula.sums %}
    {{ formula.mirrors[name] }},
    {% endfor %}
    n
FROM {{ ref("co_ratings") }}
{% if not half %}
{# Two seeds have already met in both directions. #}
WHERE NOT (neighbour_id {{ mirrored_except }})
{% endif %}
{% endif %}
