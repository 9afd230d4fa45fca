-- The stored rows that no longer hold, rounding noise aside.
SELECT id, rank FROM former
ANTI JOIN new
    ON {{ same_row("former", "new") | indent }}
ORDER BY id ASC, rank ASC
