-- Every item, by how many users like it.
SELECT
    item_id,
    score,
    CAST(row_number() OVER (ORDER BY score DESC, {{ ascending("item_id", "items") }}) AS INTEGER) AS rank
FROM (
    SELECT
        {{ item_key }} AS item_id,
        CAST(count(CASE WHEN {{ likes("rating") }} THEN 1 END) AS DOUBLE) AS score
    FROM _ratings
    GROUP BY {{ item_key }}
) AS counts
