{# Every held-out item is relevant. A user with training and held-out rows but no list scores 0. #}
SELECT
    avg(hits / {{ limit }}) AS list_precision,
    avg(hits / relevant) AS recall,
    avg(
        gain / (SELECT sum(1 / log2(place + 2)) FROM range({{ limit }}) AS places (place) WHERE place < relevant)
    ) AS ndcg,
    (SELECT count(DISTINCT item_id) FROM recommended)
    / (SELECT count(DISTINCT rater) FROM _source) AS coverage
FROM (
    SELECT
        user_id,
        count(*) AS relevant,
        count(rank) AS hits,
        coalesce(sum(1 / log2(rank + 1)), 0) AS gain
    FROM test
    LEFT JOIN recommended USING (user_id, item_id)
    WHERE user_id IN (SELECT id FROM _source)
    GROUP BY user_id
) AS users
