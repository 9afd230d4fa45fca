-- Every item by its trend. One that nobody likes has none.
SELECT
    items.item_id,
    coalesce(trend.score, 0) AS score,
    CAST(row_number() OVER (
        ORDER BY round(trend.score * 1e12) DESC NULLS LAST, items.rank
    ) AS INTEGER) AS rank,
    -- The votes of a user's history are multiplied by the rise, and then the bonus is added.
    {{ learned.blend }} * coalesce(trend.score, 0) AS bonus,
    coalesce(rise.score, 1) AS rise
FROM _popularity AS items
LEFT JOIN (SELECT * FROM _learned WHERE source = -1) AS trend ON items.rank - 1 = trend.target
LEFT JOIN (SELECT * FROM _learned WHERE source = -2) AS rise ON items.rank - 1 = rise.target
