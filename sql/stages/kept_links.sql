{% if k and learned.memory %}
-- An item's page needs its strongest links, and a user's list those to what is rising. They take turns.
SELECT * FROM (
    SELECT
        *,
        row_number() OVER (PARTITION BY source ORDER BY least(for_page, for_list) ASC, for_page ASC) AS turn
    FROM (
        SELECT
            link.*,
            row_number() OVER (
                PARTITION BY link.source ORDER BY round(link.score * 1e12) DESC, link.target ASC
            ) AS for_page,
            row_number() OVER (
                PARTITION BY link.source ORDER BY round(link.score * rise.score * 1e12) DESC, link.target ASC
            ) AS for_list
        FROM _learned AS link
        INNER JOIN _learned AS rise ON link.target = rise.target
        WHERE link.source >= 0 AND rise.source = -2
    ) AS ranked
) AS in_turn
WHERE turn <= {{ k }}
{% else %}
SELECT * FROM _learned
{% endif %}
