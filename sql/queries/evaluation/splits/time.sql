-- The past is for training, and the period after it is the test.
SELECT
    *,
    CASE
        WHEN rated_at IS NULL OR rated_at <= {{ cut }} THEN 'training'
        WHEN rated_at <= {{ until }} THEN 'test'
    END AS part
FROM timeline
