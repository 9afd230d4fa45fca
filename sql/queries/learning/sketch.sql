-- The k lowest hashes of the pairs that are learned from.
SELECT array_agg(code) AS sketch
FROM (
    SELECT hash(id, rater) AS code FROM _ratings
    WHERE rater NOT IN (SELECT user_id FROM _outsized)
    ORDER BY code ASC
    LIMIT {{ k }}
) AS lowest
