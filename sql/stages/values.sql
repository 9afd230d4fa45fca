-- @inline
-- A value that is undefined, or whose square would not fit a float, is left out.
SELECT * FROM _transformed
{% if formula.value_may_be_undefined %}
WHERE abs(value) < 1e150
{% endif %}
