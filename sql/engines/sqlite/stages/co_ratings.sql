{% if (formula.pair_value or shifts) and not (seeds or half) %}
-- A row for each pair of ids, with the metric's sums over the n raters that they share.
-- They are windows, because SQLite will not carry a filter on id through a GROUP BY of a window.
SELECT DISTINCT
    id,
    neighbour_id,
    {{ sums(" OVER pair") | indent }}
FROM _overlap
WINDOW pair AS (PARTITION BY id, neighbour_id)
{% else %}
{% include "default/stages/co_ratings.sql" %}
{% endif %}
