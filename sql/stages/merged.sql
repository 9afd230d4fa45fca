{% set combined = {"sum": "sum", "max": "max"}.get(source.duplicates, "avg") ~ "(rating)" %}
{% if source.unique %}
SELECT * FROM _needed
{% else %}
-- One row for each user and item.
SELECT
    id,
    rater,
    {% if source.keeps_time %}
    max(rated_at) AS rated_at,
    {% endif %}
    {% if source.kind == "pairs" %}
    CAST(1 AS DOUBLE) AS rating
    {% else %}
    -- Noise below 1e-14 is dropped, so that the mean of 0.1 and 0.2 ties with a plain 0.15.
    CASE
        WHEN count(*) > 1 AND abs({{ combined }} - round({{ combined }} * 1e6) / 1e6) < 1e-14 * abs({{ combined }})
            THEN round({{ combined }} * 1e6) / 1e6
        ELSE {{ combined }}
    END AS rating
    {% endif %}
FROM _latest
GROUP BY id, rater
{% endif %}
