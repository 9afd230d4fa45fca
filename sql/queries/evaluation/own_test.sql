-- Each pair of the caller's test rows, with its first time. Of a weight, only the sign matters.
SELECT user_id, item_id, began, {{ "NULL" if kind == "weights" else "rating" }}, 0
FROM ({{ merged }})
INNER JOIN (
    SELECT user_id, item_id, min(coalesce(rated_at, '-infinity')) AS began FROM staged
    GROUP BY user_id, item_id
) USING (user_id, item_id)
{% if kind == "weights" %}
WHERE coalesce(rating > 0, true)
{% endif %}
