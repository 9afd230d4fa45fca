-- @inline
-- A value that is undefined, or whose square would not fit a float, is left out.
SELECT * FROM _transformed
{% if formula.custom and formula.value != "rating" %}
WHERE abs(value) < 1e150
{% endif %}
