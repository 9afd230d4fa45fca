{# One row for each (user, item) pair. Repeats at the same latest time resolve to their mean. #}
{% set rows = ref("rows", scope=scope) %}
{% set combined = {"sum": "sum", "max": "max"}.get(source.duplicates, "avg") ~ "(rating)" %}
{% set decimal = "round(" ~ combined ~ " * 1e6) / 1e6" %}
{% if source.unique %}
SELECT * FROM {{ rows }}
{% else %}
SELECT
    id,
    rater,
    {% if source.keeps_time %}
    max(rated_at) AS rated_at,
    {% endif %}
    {% if not source.rating %}
    {{ double(1) }} AS rating
    {% else %}
    {# The mean of 0.1 and 0.2 must tie with a plain 0.15, so drop the rounding noise. #}
    CASE
        WHEN count(*) > 1 AND abs({{ combined }} - {{ decimal }}) < 1e-14 * abs({{ combined }})
            THEN {{ decimal }}
        ELSE {{ combined }}
    END AS rating
    {% endif %}
{% if source.rating and source.duplicates == "latest" %}
FROM (
    SELECT
        *,
        rank() OVER (PARTITION BY id, rater ORDER BY rated_at DESC NULLS LAST) AS recency
    FROM {{ rows }}
) AS repeats
WHERE recency = 1
{% else %}
FROM {{ rows }}
{% endif %}
GROUP BY id, rater
{% endif %}
