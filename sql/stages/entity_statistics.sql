-- What the metric needs to know of each id's ratings.
SELECT
    id,
    {{ statistics("entity") | indent }}
FROM _ratings
{% if seeds and reach != "profiles" %}
WHERE id IN (SELECT id FROM _nearby)
{% endif %}
GROUP BY id
