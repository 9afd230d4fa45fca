{% if learned %}
-- Popular items compete with the voted ones, and fill whatever room is left.
SELECT * FROM (
    SELECT
        user_id,
        item_id,
        score,
        CAST(row_number() OVER (PARTITION BY user_id ORDER BY {{ list_order() }}) AS INTEGER) AS rank,
        because_1,
        because_2,
        because_3
    FROM (
        SELECT user_id, item_id, score, 0 AS place, because_1, because_2, because_3
        FROM _voted_lists
        UNION ALL
        SELECT user_id, item_id, score, place, NULL, NULL, NULL
        FROM _popular_lists AS popular
        WHERE NOT EXISTS (
            SELECT 1 FROM _voted_lists AS voted
            WHERE voted.user_id = popular.user_id AND voted.item_id = popular.item_id
        )
    ) AS offers
) AS ranked
WHERE rank <= {{ limit }}
{% else %}
SELECT user_id, item_id, score, rank, because_1, because_2, because_3
FROM _voted_lists
{% endif %}
ORDER BY user_id ASC, rank ASC
