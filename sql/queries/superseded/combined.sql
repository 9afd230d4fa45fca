-- Rows that merge into the states which the incoming pairs will have had. A state of a sum is a
-- running total, so it is taken apart again.
SELECT
    user_id,
    item_id,
    {% if rule == "sum" %}
    rating - coalesce(lag(rating) OVER (
        PARTITION BY user_id, item_id, side ORDER BY rated_at ASC NULLS FIRST
    ), 0) AS rating,
    {% else %}
    rating,
    {% endif %}
    rated_at
FROM (
    SELECT *, rank() OVER (PARTITION BY user_id, item_id, side ORDER BY rated_at DESC NULLS LAST) AS recency
    FROM (
        {% for side, is_total, relation in sides %}
        SELECT user_id, item_id, rating, rated_at, '{{ side }}' AS side, {{ is_total }} AS is_total
        FROM {{ relation }} AS states
        WHERE (user_id, item_id) IN (SELECT user_id, item_id FROM sqlsim_incoming)
        {{ "UNION ALL" if not loop.last }}
        {% endfor %}
    ) AS sides
) AS ranked
-- A total that later returns have changed is no state of its own time.
WHERE is_total = 0 OR recency = 1
