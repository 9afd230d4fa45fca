-- The ratings may have been changed by plain SQL, so a state counts only while it leads up to one.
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
