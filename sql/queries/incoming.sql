-- Rows for the ratings table.
SELECT
    id AS user_id,
    rater AS item_id,
    {{ "CAST(NULL AS DOUBLE) AS " if source.kind == "pairs" }}rating,
    {{ "CAST(NULL AS TIMESTAMP) AS " if not source.time }}rated_at
FROM _merged
