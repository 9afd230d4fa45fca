-- The new scores of changed entities that earn a place in an unchanged one's list.
SELECT id, neighbour_id, score, overlap
FROM block
INNER JOIN lasts USING (id)
WHERE bar IS NULL OR ({{ formula.sort_key }}, overlap, last) >= (bar, last_overlap, neighbour_id)
