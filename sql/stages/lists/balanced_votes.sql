{% if balances %}
-- The basket's votes count in full.
SELECT
    item_id,
    reason,
    CASE WHEN in_basket > 0 THEN vote ELSE vote{{ " * rise" if learned }} * (SELECT say FROM _balance) END AS vote
FROM _votes
{% if learned %}
INNER JOIN _popularity USING (item_id)
{% endif %}
{% else %}
SELECT * FROM _votes
{% endif %}
