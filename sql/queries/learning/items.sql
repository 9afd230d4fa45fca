-- Every item by its trend, which was learned as its link to itself. One that nobody likes has none.
SELECT
    items.item_id,
    coalesce(own.score, 0) AS score,
    CAST(row_number() OVER (
        ORDER BY round(own.score * 1e12) DESC NULLS LAST, items.rank
    ) AS INTEGER) AS rank,
    -- What that adds to its votes. It is kept here, so that a printed query outlasts a refresh.
    {{ learned.blend }} * coalesce(own.score, 0) AS bonus
FROM _popularity AS items
LEFT JOIN (SELECT * FROM _learned WHERE source = target) AS own ON items.rank - 1 = own.source
