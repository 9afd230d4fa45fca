-- What is not to be offered again.
{% if users %}
SELECT {{ item_key }} AS item_id FROM {{ ref("needed" if reach == "user" else "source") }}
{% if reach != "user" %}
WHERE {{ user_key }} {{ users }}
{% endif %}
{% endif %}
{{ "UNION ALL" if users and basket }}
{% if basket %}
SELECT item_id FROM _basket WHERE item_id IS NOT NULL
{% endif %}
