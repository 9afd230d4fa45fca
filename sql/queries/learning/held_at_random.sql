-- The sample, with a fifth of it held out. The square scatters alike on every engine.
SELECT *, CASE WHEN (seed * seed % 1000003) % 5 = 0 THEN 1 ELSE 0 END AS held
FROM (
    SELECT
        *,
        (CAST(user_number AS BIGINT) * 48271 + CAST(item_number AS BIGINT) * 16807) % 1000003 AS seed
    FROM _sample
) AS seeded
