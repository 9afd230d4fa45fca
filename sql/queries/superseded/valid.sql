-- The ratings may have been changed by plain SQL, so a state counts only while it leads up to one.
SELECT earlier.*
FROM {{ superseded }} AS earlier
INNER JOIN {{ ratings }} AS standing
    ON earlier.user_id = standing.user_id AND earlier.item_id = standing.item_id
WHERE
    earlier.rated_at < standing.rated_at
    OR (earlier.rated_at IS NULL AND standing.rated_at IS NOT NULL)
