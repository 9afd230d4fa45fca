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
    {% for side, relation in sides %}
    SELECT user_id, item_id, rating, rated_at, '{{ side }}' AS side FROM {{ relation }} AS states
    WHERE (user_id, item_id) IN (SELECT user_id, item_id FROM sqlsim_incoming)
    {{ "UNION ALL" if not loop.last }}
    {% endfor %}
) AS sides
