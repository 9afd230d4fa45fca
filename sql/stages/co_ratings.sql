-- A row for each pair of ids, with the metric's sums over the n raters that they share.
SELECT
    id,
    neighbour_id,
    {{ sums() | indent }}
FROM _overlap
GROUP BY id, neighbour_id
