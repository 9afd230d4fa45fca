-- Each item's total vote. The trend bears on a user's history, and not on a basket.
SELECT
    item_id,
    {% if balances %}
    votes + bonus * (SELECT say FROM _balance) AS score,
    {% else %}
    votes{{ " * rise + bonus" if users }} AS score,
    {% endif %}
    CASE WHEN votes > 0 THEN 'neighbours' ELSE 'popular' END AS basis,
    CASE WHEN votes > 0 THEN 0 ELSE rank END AS place
FROM (
    SELECT item_id, sum(vote) AS votes
    FROM (
        SELECT item_id, vote FROM _balanced_votes
        UNION ALL
        SELECT item_id, 0 FROM _fill
    ) AS ballots
    GROUP BY item_id
) AS totals
INNER JOIN _eligible USING (item_id)
