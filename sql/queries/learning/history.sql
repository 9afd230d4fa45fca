-- The pairs as a learner takes them. Of a time, only its place in the order is kept.
SELECT
    {% if source.kind != "pairs" %}
    rating,
    {% endif %}
    {% if learned.memory %}
    CAST(rank() OVER (ORDER BY latest_at ASC NULLS FIRST) AS INTEGER) AS moment,
    {% endif %}
    user_number,
    item_number
FROM _pairs
