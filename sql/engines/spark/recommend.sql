-- Spark's own steps of recommend.sql.
WITH

-- A strength is shared out among its links. Spark's optimiser fails on that as a subquery.
_voters AS (
    {% if voting.shares %}
    SELECT voter.* EXCEPT (strength), voter.strength / totals.weight AS strength
    FROM _owned AS voter
    INNER JOIN (SELECT id, sum(weight) AS weight FROM _links GROUP BY id) AS totals ON voter.id = totals.id
    {% else %}
    {{ default() }}
    {% endif %}
)
