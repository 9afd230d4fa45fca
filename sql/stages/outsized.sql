-- Users with so many more items than the others that they are no one person's taste: crawlers, or
-- an id that guests share.
SELECT user_id, size, pairs
FROM (
    SELECT
        user_id,
        size,
        sum(size) OVER () AS pairs,
        min(CASE WHEN share >= 0.5 THEN size END) OVER () AS typical,
        min(CASE WHEN share >= 0.9 THEN size END) OVER () AS active
    FROM (SELECT *, cume_dist() OVER (ORDER BY size ASC) AS share FROM _user_sizes) AS sizes
) AS compared
CROSS JOIN (SELECT count(*) AS items FROM _fans) AS catalogue
WHERE
    size >= 50 AND (
        (size >= 4 * typical AND 3 * size >= 2 * items)
        OR (size >= 20 * active AND (size >= 1000 OR 10 * size >= pairs))
    )
