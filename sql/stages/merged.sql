{% set combined = {"sum": "sum", "max": "max"}.get(source.duplicates, "avg") ~ "(rating)" %}
{% if source.unique %}
SELECT * FROM _needed
{% else %}
-- One row for each user and item.
SELECT
    id,
    rater,
    {% if source.keeps_time and source.kind == "weights" %}
    -- A return is no new sale, so a pair dates from its latest positive weight.
    CASE WHEN max(rating) > 0 THEN max(CASE WHEN rating > 0 THEN rated_at END) ELSE max(rated_at) END AS rated_at,
    {% elif source.keeps_time %}
    max(rated_at) AS rated_at,
    {% endif %}
    {% if source.kind == "pairs" %}
    CAST(1 AS DOUBLE) AS rating
    {% else %}
    {{ denoised(combined, "count(*)") | indent }} AS rating
    {% endif %}
FROM _latest
GROUP BY id, rater
{% endif %}
