-- For each user, at least n of the most popular items that they may be offered.
SELECT audience.user_id, fillers.item_id, fillers.score, fillers.place
FROM (
    SELECT {{ user_key }} AS user_id, {{ 0 if repeats else "count(*)" }} AS owned FROM _source
    WHERE {{ user_key }} {{ users }}
    GROUP BY {{ user_key }}
) AS audience
INNER JOIN _fillers AS fillers ON fillers.place <= audience.owned + {{ limit }}
{% if not repeats %}
WHERE NOT EXISTS (
    SELECT 1 FROM _source AS seen
    WHERE seen.{{ user_key }} = audience.user_id AND seen.{{ item_key }} = fillers.item_id
)
{% endif %}
