-- @inline
-- The neighbours that get a vote. A score below 5e-13 ties with 0.
SELECT * FROM _neighbours
WHERE score >= 5e-13
