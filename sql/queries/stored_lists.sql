SELECT id, neighbour_id, score, overlap, rank
FROM _neighbours
WHERE id {{ seeds or "IS NOT NULL" }}{{ allowed("neighbour_id", among, exclude) }}{{ " AND rank <= " ~ k if k }}
ORDER BY id ASC, rank ASC
