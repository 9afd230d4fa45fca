-- @inline
-- A pair whose weights total nothing, as after a return, does not count.
SELECT * FROM _merged
{% if source.kind == "weights" %}
WHERE rating > 0
{% endif %}
