{# A basket's list is about its items, and not about what is in fashion. #}
-- Each item's total vote{{ ", by its rise, and a bonus for its trend" if users }}.
SELECT
    item_id,
    votes{{ " * rise + bonus" if users }} AS score,
    CASE WHEN votes > 0 THEN 'neighbours' ELSE 'popular' END AS basis,
    CASE WHEN votes > 0 THEN 0 ELSE rank END AS place
FROM (
    SELECT item_id, sum(vote) AS votes
    FROM (
        SELECT item_id, vote FROM _votes
        UNION ALL
        SELECT item_id, 0 FROM _fill
    ) AS ballots
    GROUP BY item_id
) AS totals
INNER JOIN _eligible USING (item_id)
