SELECT id, neighbour_id, score, overlap
FROM _scores
