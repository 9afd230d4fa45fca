-- The rows that `load` and `add` write.
WITH

-- Rows for the ratings table.
_incoming AS (
    SELECT
        id AS user_id,
        rater AS item_id,
        {{ "CAST(NULL AS DOUBLE) AS " if source.kind == "pairs" }}rating,
        {{ "CAST(NULL AS TIMESTAMP) AS " if not source.time }}rated_at
    FROM _merged
),

-- Rows for sqlsim_superseded: every state of a pair but its last, and that too if it is a return.
_found AS (
    SELECT
        id AS user_id,
        rater AS item_id,
        {{ "CAST(NULL AS DOUBLE) AS " if source.kind == "pairs" }}rating,
        rated_at
    FROM _dated_states
    WHERE later > 0 OR rated_at > taken_at OR (rated_at IS NOT NULL AND taken_at IS NULL)
),

-- The ratings may have been changed by plain SQL, so a state counts only while it leads up to one.
_valid AS (
    SELECT earlier.*
    FROM {{ superseded }} AS earlier
    INNER JOIN {{ ratings }} AS standing
        ON earlier.user_id = standing.user_id AND earlier.item_id = standing.item_id
    WHERE
        earlier.rated_at < standing.rated_at
        OR (earlier.rated_at IS NULL AND standing.rated_at IS NOT NULL)
        {% if has_returns %}
        -- A weight dates from its latest sale. Later states are returns, of which the last must match it.
        OR (standing.user_id, standing.item_id) IN (
            SELECT user_id, item_id
            FROM (
                SELECT *, max(rated_at) OVER (PARTITION BY user_id, item_id) AS last_at FROM {{ superseded }} AS kept
            ) AS state
            INNER JOIN {{ ratings }} AS total USING (user_id, item_id)
            WHERE
                state.rated_at = last_at
                AND (total.rated_at < last_at OR total.rated_at IS NULL)
                AND abs(state.rating - total.rating) <= 1e-9 * (1 + abs(total.rating))
        )
        {% endif %}
),

-- Rows that merge into the states which the incoming pairs will have had. A state of a sum is a
-- running total, so it is taken apart again.
_combined AS (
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
)
