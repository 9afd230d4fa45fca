SELECT id, neighbour_id, score, overlap
FROM _neighbours
WHERE id {{ seeds }} AND neighbour_id {{ other }}
