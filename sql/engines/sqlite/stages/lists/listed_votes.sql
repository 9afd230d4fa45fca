-- @once
-- SQLite would store and index every vote for the outer join.
SELECT * FROM _balanced_votes
WHERE item_id IN (SELECT item_id FROM _listed)
