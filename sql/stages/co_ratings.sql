{# One row for each pair, with the sums that the metric needs.

   SQLite carries a view's filter on id through a window or a GROUP BY, but not through a GROUP BY
   of a window. There the sums are windows too, or one entity's query would join all pairs. #}
{% set overlap = ref("overlap") %}
{% set by_window = dialect.name == "sqlite" and overlap != ref("pairs") and not (seeds or half) %}
{% set over = " OVER pair" if by_window else "" %}
{# With one seed, grouping by the neighbour alone is a quarter quicker where it is allowed. #}
{% set only_id = one_seed and {"sqlite": "id", "duckdb": "any_value(id) AS id"}.get(dialect.name) %}
SELECT{{ " DISTINCT" if by_window }}
    {{ "NULL AS id" if only_id and not formula.profile_names else only_id or "id" }},
    neighbour_id,
    {% for name, term in formula.sums.items() %}
    {% set total = "sum(" ~ term | portable ~ ")" ~ over %}
    {{ double(total) if formula.custom else total }} AS {{ name }},
    {% endfor %}
    {% if probe %}
    {# Unshifted sums are quicker, and right as long as this stays 0. SQLite pays by the step, so
       there the seed's own values are tested only once. #}
    {% if dialect.name == "sqlite" %}
    count(*) FILTER (WHERE NOT ({{ exact("y") }})) + (
        SELECT count(*) FROM {{ ref("values", scope=scopes.own) }}
        WHERE id {{ seeds }} AND NOT ({{ exact("value") }})
    ) AS inexact,
    {% else %}
    max(CASE WHEN {{ exact("x") }} AND {{ exact("y") }} THEN 0 ELSE 1 END) AS inexact,
    {% endif %}
    {% endif %}
    {{ double("count(*)" ~ over) }} AS n
FROM {{ overlap }}
{% if by_window %}
WINDOW pair AS (PARTITION BY id, neighbour_id)
{% else %}
GROUP BY {{ "id, " if not only_id }}neighbour_id
{% endif %}
