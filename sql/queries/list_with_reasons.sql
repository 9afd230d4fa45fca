SELECT item_id, score, basis, because_1, because_2, because_3
FROM _listed
LEFT JOIN _reasons USING (item_id)
ORDER BY {{ list_order() }}
