-- MySQL's own steps of popularity.sql.
WITH

-- MariaDB refuses a subquery of sums inside a count.
_item_likes AS (
    {% if source.kind == "ratings" and liked is none and "settings" not in tables %}
    SELECT {{ item_key }} AS item_id, CAST(count(CASE WHEN rating >= liked THEN 1 END) AS DOUBLE) AS score
    FROM _liked
    CROSS JOIN _ratings
    GROUP BY {{ item_key }}
    {% else %}
    {{ default() }}
    {% endif %}
)
