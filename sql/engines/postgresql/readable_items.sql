{# The limit tells the planner that, with no policy, the subqueries cost nothing. #}
{% set limited = "row_security_active(" ~ (table | literal) ~ "::regclass)" %}
{% set limit = "LIMIT CASE WHEN " ~ limited ~ " THEN NULL ELSE 0 END" %}
SELECT * FROM {{ items }} AS items
-- Under a policy on the stored table, only the items of the rows that it shows.
WHERE NOT (SELECT {{ limited }}) OR item_id IN (
    {% if of == "items" %}
    (SELECT id FROM {{ table }} {{ limit }})
    INTERSECT
    (SELECT neighbour_id FROM {{ table }} {{ limit }})
    {% else %}
    SELECT DISTINCT item_id FROM (
        SELECT {{ source.user.sql(dialect) }} AS user_id, {{ source.item.sql(dialect) }} AS item_id
        FROM {{ source.relation }} AS source {{ limit }}
    ) AS pairs
    WHERE user_id IN (
        (SELECT id FROM {{ table }} {{ limit }})
        INTERSECT
        (SELECT neighbour_id FROM {{ table }} {{ limit }})
    )
    {% endif %}
)
