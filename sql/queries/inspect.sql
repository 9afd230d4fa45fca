{# Comparing users joins each item's ratings with each other, and the other way round. #}
{% set ratings = ref("ratings") %}
SELECT
    (SELECT count(*) FROM {{ source.relation }} AS source) AS all_rows,
    (SELECT count(*) FROM {{ ref("source") }}) AS usable_rows,
    (SELECT count(*) FROM {{ ref("merged") }}) AS pairs,
    (SELECT count(*) FROM {{ ratings }}) AS ratings,
    by_user.groups_count AS users,
    by_item.groups_count AS items,
    by_item.joined_rows AS user_join,
    by_user.joined_rows AS item_join
{% for side, column in (("user", "id"), ("item", "rater")) %}
{{ "FROM" if loop.first else "CROSS JOIN" }} (
    SELECT
        count(*) AS groups_count,
        sum(size * size) AS joined_rows
    FROM (SELECT {{ double("count(*)") }} AS size FROM {{ ratings }} GROUP BY {{ column }}) AS sizes
) AS by_{{ side }}
{% endfor %}
