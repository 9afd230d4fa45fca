-- @columns item_id
{{ catalogue }}
