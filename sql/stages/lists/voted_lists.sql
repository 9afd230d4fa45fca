SELECT user_id, item_id, score, rank, because_1, because_2, because_3
FROM _ranked_lists
INNER JOIN _reasons USING (user_id, item_id)
