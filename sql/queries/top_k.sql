SELECT id, neighbour_id, score, overlap, rank
FROM _neighbours
