-- @inline
-- What each neighbour's vote is worth. A score below 5e-13 ties with 0, and gets none.
SELECT id, neighbour_id, {{ {1: "score", 2: "score * score"}[tuning.power] }} AS weight
FROM _neighbours
WHERE score >= 5e-13
