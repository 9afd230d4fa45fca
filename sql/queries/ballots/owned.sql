SELECT user_id, item_id, strength FROM _owned
WHERE true{{ allowed("item_id", items_among, items_exclude) if of == "users" }}
