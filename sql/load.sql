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

-- Rows for the log of events.
_logged AS (
    SELECT
        id AS user_id,
        rater AS item_id,
        {{ "CAST(NULL AS DOUBLE) AS " if source.kind == "pairs" }}rating,
        {{ "CAST(NULL AS TIMESTAMP) AS " if not source.time }}rated_at,
        {{ rule | literal }} AS merged_by
    FROM _source
)
