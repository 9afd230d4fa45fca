-- The last of each unchanged entity's list, if that is full. Its unlisted neighbours are all behind.
SELECT id, bar, last_overlap, last
FROM unchanged
LEFT JOIN (
    SELECT id, {{ formula.sort_key }} AS bar, overlap AS last_overlap, neighbour_id AS last
    FROM kth_rows
) AS full_lists USING (id)
