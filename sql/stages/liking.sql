-- The items that the user likes. A disliked one promotes nothing.
SELECT
    {% if everyone %}
    {{ user_key }} AS user_id,
    {% endif %}
    {{ item_key }} AS item_id,
    {% if learned and learned.memory and source.time %}
    -- A recent item has more say.
    {{ learned.memory }} / (CAST({{ learned.memory }} AS DOUBLE) - 1 + rank() OVER (
        {{ "PARTITION BY " ~ user_key ~ " " if everyone }}ORDER BY rated_at DESC NULLS LAST
    )) *
    {% endif %}
    {% if learned and learned.unit and source.kind != "pairs" %}
    (rating - {{ learned.origin }}) / ({{ learned.flat }} * (rating - {{ learned.origin }}) + {{ learned.unit }}) AS strength
    {% else %}
    CAST(1 AS DOUBLE) AS strength
    {% endif %}
FROM _ratings
WHERE {{ user_key }} {{ users }}{{ " AND " ~ likes("rating") if source.kind == "ratings" }}
