-- The squared length of each whole profile.
SELECT
    id,
    sum(value * value) AS squares
FROM _values
{% if seeds and reach != "profiles" %}
WHERE id IN (SELECT id FROM _nearby)
{% endif %}
GROUP BY id
