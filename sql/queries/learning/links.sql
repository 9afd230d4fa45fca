-- Each item's best votes, under their ids. Scores that agree to 12 decimals are tied.
SELECT * FROM (
    SELECT
        voter.item_id AS id,
        target.item_id AS neighbour_id,
        link.score,
        link.overlap,
        CAST(row_number() OVER (
            PARTITION BY link.source
            ORDER BY round(link.score * 1e12) DESC, link.overlap DESC, {{ ascending("target.item_id", "items") }}
        ) AS INTEGER) AS rank
    FROM _kept_links AS link
    INNER JOIN _popularity AS voter ON link.source = voter.rank - 1
    INNER JOIN _popularity AS target ON link.target = target.rank - 1
) AS ranked
{% if k %}
WHERE rank <= {{ k }}
{% endif %}
