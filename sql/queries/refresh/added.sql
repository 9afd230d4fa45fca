-- The rows that the table lacks, rounding noise aside.
SELECT id, neighbour_id, score, overlap, rank FROM new
ANTI JOIN former
    ON {{ same_row("new", "former") | indent }}
ORDER BY id ASC, rank ASC
