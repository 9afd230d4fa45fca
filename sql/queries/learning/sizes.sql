-- The liked items, their pairs, and the pairs of the leading k of them.
SELECT
    count(*) AS items,
    coalesce(sum(score), 0) AS pairs,
    coalesce(sum(CASE WHEN rank <= {{ k }} THEN score END), 0) AS leading_pairs
FROM _popularity
WHERE score > 0
