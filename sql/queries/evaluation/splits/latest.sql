-- The test is the last time that each user had something{{ " new" if not repeats }}, unless it is also their first.
WITH moments AS (
    SELECT id, min(coalesce(rated_at, '-infinity')) AS moment
    FROM timeline
    GROUP BY id, rater{{ ", rated_at" if repeats }}
),

spans AS (
    SELECT id, min(moment) AS first_at, max(moment) AS last_at FROM moments
    GROUP BY id
)

SELECT
    timeline.*,
    CASE
        WHEN first_at = last_at OR rated_at IS NULL OR rated_at < last_at THEN 'training'
        WHEN rated_at = last_at THEN 'test'
    END AS part
FROM timeline
INNER JOIN spans USING (id)
