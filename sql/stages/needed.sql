{% if reach != "user" %}
-- @inline
{% endif %}
-- Only the rows that the answer rests on, because merging repeats is slow.
SELECT * FROM _source
{% if reach == "raters" %}
WHERE rater IN (SELECT rater FROM _shared_raters)
{% elif reach == "profiles" %}
WHERE id IN (SELECT id FROM _nearby)
{% elif reach == "user" %}
WHERE {{ user_key }} {{ users }}
{% elif reach == "similar users" %}
WHERE id IN (SELECT neighbour_id FROM _weights WHERE id {{ users }})
{% endif %}
