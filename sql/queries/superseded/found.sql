-- Rows for sqlsim_superseded: every state of a pair but its last, and that too if it is a return.
SELECT
    id AS user_id,
    rater AS item_id,
    {{ "CAST(NULL AS DOUBLE) AS " if source.kind == "pairs" }}rating,
    rated_at
FROM _dated_states
WHERE later > 0 OR rated_at > taken_at OR (rated_at IS NOT NULL AND taken_at IS NULL)
