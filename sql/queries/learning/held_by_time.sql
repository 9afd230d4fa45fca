-- The sample as it stood at the cut. The pairs that began later are held out, as they stand now.
SELECT
    {% if source.kind != "pairs" %}
    rating,
    {% endif %}
    CASE WHEN held = 0 THEN taken_at END AS latest_at,
    rater AS user_number,
    id AS item_number,
    held
FROM (
    SELECT *, row_number() OVER (PARTITION BY id, rater ORDER BY held ASC, later ASC) AS place
    FROM (
        SELECT states.*, CASE WHEN rated_at > cut_at THEN 1 ELSE 0 END AS held
        FROM _timeline AS states
        CROSS JOIN _cut AS cut
    ) AS divided
) AS ranked
WHERE place = 1 AND is_liked = 1
