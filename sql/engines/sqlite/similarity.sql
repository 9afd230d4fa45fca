-- SQLite's own steps of similarity.sql.
WITH

-- The values of the id that is asked about.
_own_values AS {{ "MATERIALIZED " if seeds }}(
    {{ default() }}
),

-- The self-join: a row for each rater that two ids share, with their two values as x and y.
_pairs AS (
    {% if seeds and alone and not source.unique %}
    -- CROSS fixes the order, so that the many merged rows stream past the few that are indexed.
    SELECT
        own.id,
        other.id AS neighbour_id,
        own.rater,
        own.value AS x,
        other.value AS y
    FROM _other_values AS other
    CROSS JOIN _own_values AS own ON other.rater = own.rater
    WHERE own.id <> other.id
    {% else %}
    {{ default() }}
    {% endif %}
),

-- SQLite takes a window's rows to be few and a recursion's to be many, and indexes a join only for many.
_gaps AS (
    WITH RECURSIVE counted (gap) AS (
        SELECT 1
        UNION ALL
        SELECT gap + 1 FROM counted WHERE gap < {{ formula.within }}
    )
    SELECT gap FROM counted
),

-- A row for each pair of ids, with the metric's sums over the n raters that they share.
_co_ratings AS (
    {% if (formula.pair_value or shifts) and not (seeds or half) %}
    -- They are windows, because SQLite will not carry a filter on id through a GROUP BY of a window.
    SELECT DISTINCT
        id,
        neighbour_id,
        {{ sums(" OVER pair") | indent }}
    FROM _overlap
    WINDOW pair AS (PARTITION BY id, neighbour_id)
    {% else %}
    {{ default() }}
    {% endif %}
),

_working AS (
    {{ default() }}
    {% if seeds %}
    -- No limit, but it keeps SQLite from working these out again at each use.
    LIMIT -1 OFFSET 0
    {% endif %}
)
