-- The items that the user likes. A disliked one promotes nothing.
SELECT
    {% if everyone %}
    rater AS user_id,
    {% endif %}
    id,
    {% if learned and learned.unit and source.kind != "pairs" %}
    (rating - {{ learned.origin }}) / ({{ learned.flat }} * (rating - {{ learned.origin }}) + {{ learned.unit }})
    {% else %}
    CAST(1 AS DOUBLE)
    {% endif %}
    {% if learned and learned.memory and source.time %}
    -- A recent item has more say.
    * {{ learned.memory }} / (CAST({{ learned.memory }} AS DOUBLE) - 1 + rank() OVER (
        {{ "PARTITION BY rater " if everyone }}ORDER BY rated_at DESC NULLS LAST
    ))
    {% endif %}
    AS strength
FROM _ratings
{% if reach != "user" %}
WHERE rater {{ users }}{{ " AND " ~ likes("rating") if source.kind == "ratings" }}
{% elif source.kind == "ratings" %}
WHERE {{ likes("rating") }}
{% endif %}
