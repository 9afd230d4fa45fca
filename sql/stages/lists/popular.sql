SELECT item_id, score, 'popular' AS basis, rank AS place
FROM _fill
