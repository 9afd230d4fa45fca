-- A return is no new sale, so each incoming pair dates from the latest sale in the log.
UPDATE sqlsim_incoming SET rated_at = dated.taken_at
FROM (
    SELECT
        user_id,
        item_id,
        CASE WHEN max(rating) > 0 THEN max(CASE WHEN rating > 0 THEN rated_at END) ELSE max(rated_at) END AS taken_at
    FROM sqlsim_events
    WHERE (user_id, item_id) IN (SELECT user_id, item_id FROM sqlsim_incoming)
    GROUP BY user_id, item_id
) AS dated
WHERE dated.user_id = sqlsim_incoming.user_id AND dated.item_id = sqlsim_incoming.item_id
