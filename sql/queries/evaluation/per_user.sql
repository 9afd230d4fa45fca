SELECT
    entrant,
    turn,
    user_id,
    max(relevant) AS relevant,
    max(hits) AS hits,
    max("precision") AS "precision",
    max(recall) AS recall,
    max(ndcg) AS ndcg,
    max(novelty) AS novelty,
    max(ratings) AS ratings,
    sqrt(max(squared / ratings)) AS rmse,
    max("absolute" / ratings) AS mae
FROM results
GROUP BY entrant, turn, user_id
ORDER BY entrant ASC, turn ASC, user_id ASC
