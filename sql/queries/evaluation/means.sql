-- Each row's measures, over all of its users and rounds.
SELECT
    entrant,
    sqrt(sum(squared) / sum(ratings)) AS rmse,
    sum("absolute") / sum(ratings) AS mae,
    avg("precision") AS "precision",
    avg(recall) AS recall,
    avg(ndcg) AS ndcg,
    avg(novelty) AS novelty,
    coalesce(nullif(count(DISTINCT user_id) FILTER (ndcg IS NOT NULL), 0), count(DISTINCT user_id)) AS users
FROM results
GROUP BY entrant
