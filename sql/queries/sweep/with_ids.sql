-- Lists under their own ids again.
SELECT
    own.original AS id,
    other.original AS neighbour_id,
    list.score,
    list.overlap,
    CAST(list.rank AS INTEGER) AS rank
FROM _neighbours AS list
INNER JOIN profiles AS own ON list.id = own.id
INNER JOIN profiles AS other ON list.neighbour_id = other.id
ORDER BY list.id ASC, list.rank ASC
