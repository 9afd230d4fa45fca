SELECT * FROM {{ ref(offers) }}
{% if catalogue %}
UNION ALL
-- Allowed items that nobody has had yet come last.
SELECT DISTINCT item_id, 0, 'new', 2147483647 FROM _catalogue AS allowed
{{ eligible() }}
    AND item_id IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM _popularity AS known WHERE known.item_id = allowed.item_id)
{% endif %}
