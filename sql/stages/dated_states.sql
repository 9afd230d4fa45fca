-- Each state, with the time that the pair then dates from. A return does not move it.
{% if source.kind == "weights" and not source.unique %}
SELECT
    id,
    rater,
    rated_at,
    rating,
    later,
    CASE
        WHEN max(rise) OVER so_far > 0 THEN max(CASE WHEN rise > 0 THEN rated_at END) OVER so_far
        ELSE rated_at
    END AS taken_at
FROM (
    SELECT *, rating - coalesce(lag(rating) OVER (PARTITION BY id, rater ORDER BY later DESC), 0) AS rise
    FROM _states
) AS changes
WINDOW so_far AS (PARTITION BY id, rater ORDER BY later DESC)
{% else %}
SELECT *, rated_at AS taken_at FROM _states
{% endif %}
