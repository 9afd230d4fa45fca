-- The users whose neighbours are asked.
SELECT DISTINCT id AS user_id, id, CAST(1 AS DOUBLE) AS strength FROM _weights
WHERE id {{ users }}
