-- The sample, with a fifth of it held out. The square scatters alike on every engine.
SELECT *, (seed * seed % 1000003) % 5 = 0 AS held
FROM (
    SELECT
        *,
        (CAST(user_number AS BIGINT) * 48271 + CAST(item_number AS BIGINT) * 16807) % 1000003 AS seed
    FROM _sample
) AS seeded
