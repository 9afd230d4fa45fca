-- The items that the user likes. A disliked one promotes nothing.
SELECT
    {% if everyone %}
    rater AS user_id,
    {% endif %}
    id,
    {% if learned and source.kind != "pairs" %}
    CASE WHEN unit = 0 THEN 1 ELSE (rating - origin) / (flat * (rating - origin) + unit) END
    {% else %}
    CAST(1 AS DOUBLE)
    {% endif %}
    {% if learned and source.time %}
    -- A recent item has more say.
    * coalesce(memory / (memory - 1 + rank() OVER (
        {{ "PARTITION BY rater " if everyone }}ORDER BY rated_at DESC NULLS LAST
    )), 1)
    {% endif %}
    AS strength
FROM _ratings
{% if learned and (source.time or source.kind != "pairs") %}
CROSS JOIN _settings
{% endif %}
{% if reach != "user" %}
WHERE rater {{ users }}{{ " AND " ~ likes("rating") if source.kind == "ratings" }}
{% elif source.kind == "ratings" %}
WHERE {{ likes("rating") }}
{% endif %}
