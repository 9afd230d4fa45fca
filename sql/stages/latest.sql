-- @inline
{% if source.picks_latest %}
-- Of a repeated pair, only the latest rows.
SELECT * FROM (
    SELECT
        *,
        rank() OVER (PARTITION BY id, rater ORDER BY rated_at DESC NULLS LAST) AS recency
    FROM _needed
) AS repeats
WHERE recency = 1
{% else %}
SELECT * FROM _needed
{% endif %}
