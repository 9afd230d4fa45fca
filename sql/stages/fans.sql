SELECT
    {{ item_key }} AS item_id,
    CAST(count(CASE WHEN {{ likes("rating") }} THEN 1 END) AS DOUBLE) AS score
FROM _ratings
GROUP BY {{ item_key }}
