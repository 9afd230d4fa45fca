{# The bonus is sized for a whole history, and would swamp a basket. #}
-- Each item's total vote{{ ", and a bonus for its popularity" if users and learned.blend }}.
SELECT
    item_id,
    votes{{ " + bonus" if users and learned.blend }} AS score,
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
