SELECT id, neighbour_id, weight FROM _weights
WHERE true{{ allowed("neighbour_id", items_among, items_exclude) if of == "items" }}
