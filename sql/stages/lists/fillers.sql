-- What may fill a list, in order: items by their popularity, then allowed ones that nobody has had.
SELECT
    item_id,
    score,
    row_number() OVER (ORDER BY rank ASC, {{ ascending("item_id", "items") }}) AS place
FROM (
    SELECT item_id, {{ "bonus AS " if learned }}score, rank FROM _popularity
    {% if catalogue %}
    UNION
    SELECT item_id, 0, 2147483647 FROM _catalogue
    WHERE item_id NOT IN (SELECT item_id FROM _popularity)
    {% endif %}
) AS items
WHERE item_id IS NOT NULL{{ allowed("item_id", items_among, items_exclude) }}
