-- The dot product of BM25 weights, for counts such as plays: repeats add less and less.
-- @param k1 = 1.2 (0..): how slowly repeats stop adding
-- @param b = 0.75 (0..1): how much a large profile is discounted
-- @non_negative
SELECT
    ln(entities) - ln(1 + rater_count) AS idf,
    entity_total / nullif(global_total / entities, 0) AS relative_length,
    CASE
        WHEN rating > 0
            THEN
                idf * rating * ({{ k1 }} + 1)
                / ({{ k1 }} * (1 - {{ b }} + {{ b }} * relative_length) + rating)
        ELSE 0
    END AS value
FROM ratings;

SELECT sum(x * y) AS score
FROM pairs;
