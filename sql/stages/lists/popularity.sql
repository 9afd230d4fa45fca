-- Every item, by how many users like it.
SELECT
    item_id,
    score,
    CAST(row_number() OVER (ORDER BY score DESC, {{ ascending("item_id", "items") }}) AS INTEGER) AS rank
FROM _fans
