SELECT item_id, score, basis, CAST(row_number() OVER (ORDER BY {{ list_order() }}) AS INTEGER) AS rank
FROM _listed
