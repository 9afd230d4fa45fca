-- The sample as it stood at the cut, with the pairs that began later held out. It is cut by rows,
-- not by pairs: an item that is bought again after the cut was already owned.
SELECT
    {% if source.kind != "pairs" %}
    max(rating) AS rating,
    {% endif %}
    max(CASE WHEN rated_at <= cut_at THEN rated_at END) AS latest_at,
    user_number,
    item_number,
    CASE WHEN min(rated_at) > min(cut_at) THEN 1 ELSE 0 END AS held
FROM _events AS events
CROSS JOIN _cut AS cut
GROUP BY user_number, item_number
