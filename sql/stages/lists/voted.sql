-- Each item's total vote{{ ". A stranger gets what most users like" if greets }}.
SELECT * FROM (
    SELECT item_id, sum(vote) AS score, 'neighbours' AS basis, 0 AS place
    FROM _balanced_votes
    GROUP BY item_id
    {% if greets %}
    UNION ALL
    SELECT item_id, score, 'popular' AS basis, rank AS place
    FROM _popularity
    WHERE score > 0 AND NOT EXISTS (SELECT 1 FROM _known)
    {% endif %}
) AS totals
{{ eligible() }}
