-- Every number on the way to a score.
SELECT * FROM _working
