-- Each user's best n by their votes, after the filters.
SELECT * FROM (
    SELECT
        *,
        CAST(row_number() OVER (
            PARTITION BY user_id
            ORDER BY {{ tied("score") }} DESC, {{ ascending("item_id", "items") }}
        ) AS INTEGER) AS rank
    FROM (
        SELECT user_id, item_id, votes{{ " * rise + bonus" if learned }} AS score
        FROM (
            SELECT user_id, item_id, sum(vote) AS votes
            FROM _votes
            WHERE item_id IS NOT NULL{{ allowed("item_id", items_among, items_exclude) }}
            GROUP BY user_id, item_id
        ) AS totals
        {% if learned %}
        INNER JOIN _popularity USING (item_id)
        {% endif %}
        {% if not repeats %}
        WHERE NOT EXISTS (
            SELECT 1 FROM _source AS seen
            WHERE seen.{{ user_key }} = totals.user_id AND seen.{{ item_key }} = totals.item_id
        )
        {% endif %}
    ) AS candidates
) AS ranked
WHERE rank <= {{ limit }}
