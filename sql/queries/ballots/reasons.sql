-- From each user to their reasons.
{% if of == "items" %}
SELECT user_id, id, strength FROM _voters
WHERE strength IS NOT NULL
{% else %}
SELECT user_id, neighbour_id, strength * weight AS strength FROM _voters
INNER JOIN _weights USING (id)
{% endif %}
