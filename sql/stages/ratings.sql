{# The ratings that count. Under a cap, each user's latest, then highest, then first by item id. #}
{% if source.max_per_user %}
SELECT
    id,
    rater,
    rating
FROM (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY {{ key("users") }}
            ORDER BY
                {% if source.time %}
                rated_at DESC NULLS LAST,
                {% endif %}
                rating DESC,
                {{ ascending(key("items"), "items") }}
        ) AS place
    FROM {{ ref("merged") }}
) AS ranked
WHERE place <= {{ source.max_per_user }}
{% else %}
SELECT * FROM {{ ref("merged", scope=scope) }}
{% endif %}
