SELECT
    {{ asker }} AS user_id,
    item_id,
    score,
    CAST(row_number() OVER (ORDER BY {{ list_order() }}) AS INTEGER) AS rank,
    because_1,
    because_2,
    because_3
FROM _listed
LEFT JOIN _reasons USING (item_id)
ORDER BY rank ASC
