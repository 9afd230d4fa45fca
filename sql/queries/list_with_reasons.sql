-- Each listed item's row comes once for each of its reasons, the strongest first.
SELECT item_id, score, basis, reason
FROM _listed
LEFT JOIN _listed_votes USING (item_id)
ORDER BY {{ list_order() }}, {{ strongest_first() }}
