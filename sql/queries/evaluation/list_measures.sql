-- Every held-out item is relevant. A user who was given no list scores 0.
WITH found AS (
    SELECT
        user_id,
        count(*) AS relevant,
        count(rank) AS hits,
        coalesce(sum(1 / log2(rank + 1)), 0) AS gain
    FROM test
    LEFT JOIN recommended USING (user_id, item_id)
    WHERE is_new_user = {{ new_users }}
    GROUP BY user_id
),

ideals AS (
    SELECT places, sum(1 / log2(places + 1)) OVER (ORDER BY places ASC) AS ideal
    FROM (SELECT unnest(generate_series(1, max(relevant))) AS places FROM found)
),

novelties AS (
    SELECT user_id, avg(bits) AS novelty FROM recommended
    INNER JOIN surprise USING (item_id)
    GROUP BY user_id
)

SELECT
    user_id,
    relevant,
    hits,
    hits / {{ n }} AS "precision",
    hits / relevant AS recall,
    gain / ideal AS ndcg,
    novelty
FROM found
INNER JOIN ideals ON places = least(relevant, {{ n }})
LEFT JOIN novelties USING (user_id)
