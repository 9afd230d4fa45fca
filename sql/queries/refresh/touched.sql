-- The stored lists that may change: those that gain a neighbour, or mention a changed entity.
SELECT id FROM arrivals
UNION
SELECT id FROM mentions
WHERE id NOT IN (SELECT id FROM unchanged) OR neighbour_id NOT IN (SELECT id FROM unchanged)
