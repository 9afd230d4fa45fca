-- @once
-- A history would drown a basket, so its best score is held to a third of the basket's best link.
SELECT
    CASE
        WHEN best_link IS NULL THEN 1
        WHEN best_score IS NULL THEN 0
        ELSE least(1, best_link / 3 / best_score)
    END AS say
FROM (SELECT max(vote / in_basket) AS best_link FROM _votes WHERE in_basket > 0) AS basket
CROSS JOIN (
    {% if learned %}
    SELECT max(greatest(votes * rise + bonus, (SELECT bonus FROM _popularity WHERE rank = 1))) AS best_score
    {% else %}
    SELECT max(votes) AS best_score
    {% endif %}
    FROM (SELECT item_id, sum(vote) AS votes FROM _votes WHERE in_basket = 0 GROUP BY item_id) AS totals
    {% if learned %}
    INNER JOIN _popularity USING (item_id)
    {% endif %}
) AS history
