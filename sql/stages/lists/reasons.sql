{% set pair = "user_id, item_id" if everyone else "item_id" %}
-- The three reasons that did most for each listed item.
SELECT {{ pair }}, because_1, because_2, because_3
FROM (
    SELECT
        {{ pair }},
        reason AS because_1,
        lead(reason, 1) OVER strongest AS because_2,
        lead(reason, 2) OVER strongest AS because_3,
        row_number() OVER strongest AS turn
    FROM _votes
    WHERE ({{ pair }}) IN (SELECT {{ pair }} FROM {{ ref("ranked_lists" if everyone else "listed") }})
    WINDOW strongest AS (PARTITION BY {{ pair }} ORDER BY {{ strongest_first() }})
) AS ordered
WHERE turn = 1
