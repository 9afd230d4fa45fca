-- @inline
-- The items that may be listed, with their popularity.
SELECT * FROM _popularity
{{ eligible() }}
