-- Rows for sqlsim_superseded: every state of a pair but its last.
SELECT
    id AS user_id,
    rater AS item_id,
    {{ "CAST(NULL AS DOUBLE) AS " if source.kind == "pairs" }}rating,
    rated_at
FROM _states
WHERE later > 0
