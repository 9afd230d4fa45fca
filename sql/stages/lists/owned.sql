{% if basket %}
-- The items that vote, each with its say.
SELECT DISTINCT item_id AS id, CAST(strength AS DOUBLE) AS strength{{ ", strength AS in_basket" if balances }}
FROM _basket
WHERE strength > 0
{% if users %}
UNION ALL
SELECT id, strength{{ ", 0" if balances }} FROM _liking
WHERE id NOT IN (SELECT item_id FROM _basket WHERE item_id IS NOT NULL)
{% endif %}
{% else %}
{% include "stages/lists/liking.sql" %}
{% endif %}
