-- The scores that reach their entity's bar, where it has one yet.
SELECT id, neighbour_id, score, overlap
FROM _scores
LEFT JOIN bars USING (id)
WHERE bar IS NULL OR {{ formula.sort_key }} >= bar
