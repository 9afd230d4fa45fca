-- Pearson's correlation of the ranks. Tied ratings share their average rank.
-- @undefined fewer than two ratings are shared, or one side's are all the same
-- @param ranks = overlap (overlap | whole): rank the shared ratings, or each whole profile once
-- @bounded
-- @needs_ratings
{% if ranks == "overlap" %}
SELECT
    -- rank() is the first place that a tie takes, and the running count is the last.
    (
        rank() OVER (PARTITION BY id, neighbour_id ORDER BY value)
        + count(*) OVER (PARTITION BY id, neighbour_id ORDER BY value)
    ) / 2.0 AS value
FROM overlap;
{% else %}
SELECT
    -- rank() is the first place that a tie takes, and the running count is the last.
    (
        rank() OVER (PARTITION BY id ORDER BY rating)
        + count(*) OVER (PARTITION BY id ORDER BY rating)
    ) / 2.0 AS value
FROM ratings;
{% endif %}

{% include "metrics/pearson.sql" %}
