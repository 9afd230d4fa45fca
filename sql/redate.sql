-- Give each incoming pair the time that it dates from, once its old and new events are together.
UPDATE sqlsim_incoming SET rated_at = standing.taken_at
FROM ({{ states }}) AS standing
WHERE standing.later = 0 AND standing.id = sqlsim_incoming.user_id AND standing.rater = sqlsim_incoming.item_id
