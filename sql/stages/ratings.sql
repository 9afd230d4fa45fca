{% if source.max_per_user %}
-- At most {{ source.max_per_user }} ratings of each user: the latest, then the highest.
SELECT * FROM (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY {{ user_key }}
            ORDER BY {{ "rated_at DESC NULLS LAST, " if source.time }}rating DESC, {{ ascending(item_key, "items") }}
        ) AS position_in_cap
    FROM _counted
) AS ranked
WHERE position_in_cap <= {{ source.max_per_user }}
{% else %}
SELECT * FROM _counted
{% endif %}
