-- The caller's test rows. Of their pairs, training keeps only what is known to have come earlier.
SELECT timeline.*, 'training' AS part
FROM timeline
LEFT JOIN own_test USING (id, rater)
WHERE own_test.id IS NULL OR timeline.rated_at < own_test.rated_at
UNION ALL
SELECT *, 'test' AS part FROM own_test
