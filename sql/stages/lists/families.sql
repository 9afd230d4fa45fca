-- @columns item_id, family
{{ families }}
