-- Each pair as it stood at each of its times, for splitting by time.
WITH

_states AS (
    {% set value = {
        "latest": "total / events",
        "sum": "sum(total) OVER so_far",
        "max": "max(highest) OVER so_far",
    }.get(source.duplicates, "sum(total) OVER so_far / sum(events) OVER so_far") %}
    -- Each pair as it stood at each of its times: what merging its rows up to then gives. A row with no
    -- time comes first. `later` counts the pair's states after this one.
    {% if source.unique %}
    SELECT id, rater, rated_at, rating, 0 AS later FROM _source
    {% else %}
    SELECT
        id,
        rater,
        rated_at,
        {{ "CAST(1 AS DOUBLE)" if source.kind == "pairs" else denoised("rating", "events") | indent }} AS rating,
        later
    FROM (
        SELECT
            id,
            rater,
            rated_at,
            {{ value }} AS rating,
            sum(events) OVER so_far AS events,
            count(*) OVER (PARTITION BY id, rater) - count(*) OVER so_far AS later
        FROM (
            SELECT id, rater, rated_at, sum(rating) AS total, max(rating) AS highest, count(*) AS events
            FROM _source
            GROUP BY id, rater, rated_at
        ) AS moments
        WINDOW so_far AS (PARTITION BY id, rater ORDER BY rated_at ASC NULLS FIRST)
    ) AS running
    {% endif %}
),

-- Each state, with the time that the pair then dates from. A return does not move it.
_dated_states AS (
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
)
