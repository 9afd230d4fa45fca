-- A full list that is now short may be missing a neighbour that was never stored.
SELECT id FROM lasts
SEMI JOIN former USING (id)
WHERE bar IS NOT NULL AND id NOT IN (SELECT id FROM new WHERE rank = {{ k }})
