-- What may be in those lists now: their rows that still hold, and the arrivals.
SELECT id, neighbour_id, score, overlap FROM former
WHERE id IN (SELECT id FROM unchanged) AND neighbour_id IN (SELECT id FROM unchanged)
UNION ALL
SELECT id, neighbour_id, score, overlap FROM arrivals
