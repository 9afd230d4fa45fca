{# Each user's items in order, after the filters. #}
SELECT
    user_id,
    item_id,
    score,
    row_number() OVER (
        PARTITION BY user_id
        ORDER BY {{ tied("score") }} DESC, {{ ascending("item_id", "items") }}
    ) AS rank
FROM (
    SELECT
        user_id,
        item_id,
        sum(vote) AS score
    FROM {{ ref("votes") }}
    WHERE item_id IS NOT NULL{{ allowed("item_id") }}
    GROUP BY user_id, item_id
) AS totals
{% if basket and not repeats %}
WHERE NOT (item_id {{ basket }})
{% elif not repeats %}
WHERE NOT EXISTS (
    SELECT 1 FROM {{ ref("rows", scope="user" if users else none) }} AS seen
    WHERE seen.{{ key("users") }} = totals.user_id AND seen.{{ key("items") }} = totals.item_id
)
{% endif %}
