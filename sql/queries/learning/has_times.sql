-- A row if the times say anything. A table that `load` made has the column even with no times.
SELECT 1 AS has_times
FROM (
    SELECT min(rated_at) < max(rated_at) AS varied, count(rated_at) * 10 >= count(*) AS usual
    FROM _source
) AS times
WHERE varied AND usual
