-- Where a list may repeat, each item that a user has had votes for itself. recommend.sql adds these
-- to its other votes.
WITH

-- For a build: how much one occasion says. It counts in full once a third of all events are repeats.
_habit AS (
    SELECT least(1, coalesce(3 * sum(times - 1) / CAST(sum(times) AS DOUBLE), 0)) AS habit
    FROM (
        SELECT {{ "count(DISTINCT rated_at) + count(*) - count(rated_at)" if source.time else "count(*)" }} AS times
        FROM _source{{ " WHERE rating > 0" if source.kind == "weights" }}
        GROUP BY id, rater
    ) AS pairs
),

-- The events behind ratings whose repeats are merged already.
_log AS NOT MATERIALIZED (
    {{ log }}
),

-- Each row that says a user had an item. A return says no such thing.
_takings AS (
    {% for step in ("events", "log") if step == "events" or log %}
    {{ "UNION ALL" if not loop.first }}
    SELECT rater, id, {{ "rated_at, " if source.time }}{{ 1 if loop.last else 0 }} AS is_event
    FROM {{ ref(step) }} AS taken
    WHERE rater {{ whose }}{{ " AND rating > 0" if source.kind == "weights" }}{{ " AND " ~ may_repeat if may_repeat }}
    {% endfor %}
),

-- Rows at one time are one occasion, which counts half after 30 later visits. With no time, each row is one.
_occasions AS (
    SELECT
        rater,
        id,
        {% if source.time %}
        CASE WHEN rated_at IS NULL THEN greatest(sum(is_event), 1) ELSE 1 END AS times,
        30 / CAST(29 + dense_rank() OVER (PARTITION BY rater ORDER BY rated_at DESC NULLS LAST) AS DOUBLE) AS fade
        {% else %}
        greatest(sum(is_event), 1) AS times,
        CAST(1 AS DOUBLE) AS fade
        {% endif %}
    FROM _takings
    GROUP BY rater, id{{ ", rated_at" if source.time }}
),

-- The liked items, by their occasions. The first says little unless people do come back, which is `habit`.
_habits AS (
    SELECT
        rater AS user_id,
        id AS item_id,
        sum(times * fade) * (sum(times) - 1 + (SELECT habit FROM _settings)) / sum(times) AS strength
    FROM _occasions
    WHERE (rater, id) IN (SELECT rater, id FROM _ratings WHERE rater {{ whose }} AND {{ likes("rating") }})
    GROUP BY rater, id
),

-- A habit follows the item's popularity a little, and not its rise, by which all votes will be multiplied.
_habit_votes AS (
    SELECT user_id, item_id, 3 * strength * power(score, 0.3) / rise AS vote
    FROM _habits
    INNER JOIN _items USING (item_id)
    WHERE strength > 0 AND score > 0
)
