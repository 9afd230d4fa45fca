-- Whatever shows that the visitor is no stranger.
{% if users %}
SELECT 1 AS known FROM _source WHERE {{ user_key }} {{ users }}
{% endif %}
{{ "UNION ALL" if users and basket }}
{% if basket %}
SELECT 1 AS known FROM _popularity WHERE item_id IN (SELECT item_id FROM _basket)
{% endif %}
