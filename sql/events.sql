-- The log of a loaded table's repeated pairs.
WITH

-- The incoming pairs that have no rating yet.
_new_pairs AS (
    SELECT user_id, item_id FROM sqlsim_incoming
    LEFT JOIN ratings USING (user_id, item_id)
    WHERE ratings.user_id IS NULL
),

-- What to log: the new rows that repeat a pair, and the pair's rating if that was its one event so far.
_repeats AS (
    SELECT user_id, item_id, ratings.rating, ratings.rated_at, {{ rule | literal }} AS merged_by
    FROM sqlsim_incoming
    INNER JOIN ratings USING (user_id, item_id)
    WHERE NOT EXISTS (
        SELECT 1 FROM sqlsim_events AS logged
        WHERE logged.user_id = ratings.user_id AND logged.item_id = ratings.item_id
    )
    UNION ALL
    SELECT user_id, item_id, arrived.rating, arrived.rated_at, merged_by
    FROM (SELECT *, count(*) OVER (PARTITION BY user_id, item_id) AS events FROM sqlsim_arrived) AS arrived
    LEFT JOIN ratings USING (user_id, item_id)
    WHERE events > 1 OR ratings.user_id IS NOT NULL
),

-- Format 4 kept a pair's value at each time but its last. That of a weight is a running total.
_of_format_4 AS (
    SELECT
        user_id,
        item_id,
        {% if kind == "weights" %}
        rating - coalesce(lag(rating) OVER (
            PARTITION BY user_id, item_id ORDER BY rated_at ASC NULLS FIRST
        ), 0) AS rating,
        {% else %}
        rating,
        {% endif %}
        rated_at,
        '{{ "sum" if kind == "weights" else "latest" }}' AS merged_by
    FROM (
        SELECT user_id, item_id, earlier.rating, earlier.rated_at
        FROM sqlsim_superseded AS earlier
        INNER JOIN ratings USING (user_id, item_id)
        WHERE coalesce(earlier.rated_at < ratings.rated_at, ratings.rated_at IS NOT NULL)
        UNION ALL
        SELECT user_id, item_id, rating, rated_at FROM ratings
        WHERE (user_id, item_id) IN (SELECT user_id, item_id FROM sqlsim_superseded)
    ) AS states
),

-- In a snapshot, the pairs whose logged events still merge into their rating.
_unchanged AS (
    SELECT id, rater
    FROM _merged AS total
    INNER JOIN copied USING (id, rater)
    WHERE
        abs(total.rating - copied.rating) <= 1e-9 * abs(copied.rating)
        AND EXISTS (
            SELECT 1 FROM logged
            WHERE logged.id = copied.id AND logged.rater = copied.rater
                AND logged.rated_at IS NOT DISTINCT FROM copied.rated_at
        )
),

-- Every event of a loaded table. The rating of any other pair is an event itself.
_of_loaded AS (
    SELECT id, rater, rated_at, rating FROM logged
    SEMI JOIN _unchanged USING (id, rater)
    UNION ALL
    SELECT id, rater, rated_at, rating FROM copied
    ANTI JOIN _unchanged USING (id, rater)
    {% if source.duplicates == "latest" %}
    UNION ALL
    -- It replaces those before it.
    SELECT id, rater, logged.rated_at, logged.rating FROM logged
    ANTI JOIN _unchanged USING (id, rater)
    INNER JOIN copied USING (id, rater)
    WHERE coalesce(logged.rated_at < copied.rated_at, copied.rated_at IS NOT NULL)
    {% endif %}
)
