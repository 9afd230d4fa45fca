SELECT rated_at FROM _source
WHERE rated_at IS NOT NULL
LIMIT 1
