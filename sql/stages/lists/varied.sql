{% if families %}
-- Only the best item of each family. One with no family stands alone.
SELECT item_id, score, basis, place
FROM (
    SELECT
        *,
        rank() OVER (PARTITION BY family ORDER BY {{ list_order() }}) AS place_in_family
    FROM _offers
    LEFT JOIN _families USING (item_id)
) AS ranked
GROUP BY item_id, score, basis, place
HAVING count(CASE WHEN family IS NOT NULL AND place_in_family > 1 THEN 1 END) = 0
{% else %}
SELECT * FROM _offers
{% endif %}
