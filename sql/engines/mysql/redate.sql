-- A return is no new sale, so each incoming pair dates from the latest sale in the log.
UPDATE sqlsim_incoming AS incoming SET rated_at = (
    SELECT CASE WHEN max(logged.rating) > 0 THEN max(CASE WHEN logged.rating > 0 THEN logged.rated_at END) ELSE max(logged.rated_at) END
    FROM sqlsim_events AS logged
    WHERE logged.user_id = incoming.user_id AND logged.item_id = incoming.item_id
)
WHERE (user_id, item_id) IN (SELECT user_id, item_id FROM sqlsim_events)
