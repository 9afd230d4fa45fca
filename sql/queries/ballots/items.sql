-- From each reason to the items that it votes for.
{% if of == "items" %}
SELECT id, neighbour_id, weight{{ " * rise AS weight" if learned }} FROM _weights
{% if learned %}
INNER JOIN _popularity ON neighbour_id = item_id
{% endif %}
WHERE true{{ allowed("neighbour_id", items_among, items_exclude) }}
{% else %}
SELECT id, rater, CAST(1 AS DOUBLE) AS weight FROM _ratings
WHERE {{ likes("rating") }}{{ allowed("rater", items_among, items_exclude) }}
{% endif %}
