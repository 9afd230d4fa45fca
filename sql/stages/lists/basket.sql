-- @columns item_id, strength
{{ basket }}
