-- A list from several signals: the steps of recommend.sql and recommend_all.sql that then differ.
-- A signal joins what the visitor has of one kind of event to one set of links. Event 0 is the goal.
-- Set 0 is the neighbours. _further has 1, each item to itself; 2, what follows it; and 3, its look-alikes.
WITH

-- A stored table keeps these rows beside it. An item with an event that `hides` is not offered.
_signals AS (
    {% for signal in voting.signals %}
    {{ "UNION ALL" if not loop.first }}
    SELECT
        {{ signal.event_number }} AS event_number,
        {{ signal.link_set }} AS link_set,
        {{ signal.kind | literal }} AS kind,
        CAST({{ signal.strength | literal }} AS DOUBLE) AS strength,
        CAST({{ signal.memory | literal }} AS DOUBLE) AS memory,
        {{ signal.hides | int }} AS hides
    {% endfor %}
),

_browsing AS NOT MATERIALIZED (
    SELECT * FROM _evidence
    WHERE rater {{ whose }}
),

-- The user's other kinds of event, for items that they have not had.
_hints AS (
    SELECT hint.rater, hint.id, signals.event_number, signals.hides{{ ", max(hint.rated_at) AS rated_at" if source.time }}
    FROM _browsing AS hint
    INNER JOIN _signals AS signals ON hint.kind = signals.kind AND signals.link_set = 1
    LEFT JOIN (SELECT DISTINCT rater, id FROM _events) AS had ON hint.rater = had.rater AND hint.id = had.id
    WHERE had.id IS NULL
    GROUP BY hint.rater, hint.id, signals.event_number, signals.hides
),

_history AS (
    SELECT
        {{ "rater AS user_id," if users }}
        id,
        strength,
        event_number,
        {% if source.time %}
        rank() OVER ({{ "PARTITION BY rater " if users }}ORDER BY rated_at DESC NULLS LAST) - 1 AS newer
        {% else %}
        0 AS newer
        {% endif %}
    FROM (
        SELECT rater, id, {{ "rated_at, " if source.time }}{{ amount() }} AS strength, 0 AS event_number
        FROM _ratings{{ " CROSS JOIN " ~ ref("settings") if source.kind != "pairs" }}
        WHERE rater {{ whose }}{{ " AND " ~ likes("rating") if source.kind == "ratings" }}
        {% if source.event %}
        UNION ALL
        SELECT rater, id, {{ "rated_at, " if source.time }}1, event_number FROM _hints
        {% endif %}
    ) AS every_kind
),

-- The basket's items that have other kinds of event than the goal.
_browsed (item_id, strength, event_number) AS (
    {{ browsed }}
),

_owned AS (
    {% if basket %}
    SELECT DISTINCT
        item_id AS id,
        CAST(strength AS DOUBLE) AS strength,
        {{ "strength AS in_basket," if balances }}
        event_number,
        0 AS newer
    FROM (
        SELECT item_id, strength, 0 AS event_number FROM _basket
        {% if browsed %}
        UNION ALL
        SELECT * FROM _browsed
        {% endif %}
    ) AS every_kind
    WHERE strength > 0
    {% if user %}
    UNION ALL
    SELECT id, strength, 0, event_number, newer FROM _history
    WHERE id NOT IN (SELECT item_id FROM _basket WHERE item_id IS NOT NULL)
    {% endif %}
    {% else %}
    SELECT * FROM _history
    {% endif %}
),

-- Each item votes once under each signal of its kind. A recent one has more say.
_voters AS MATERIALIZED (
    SELECT
        {{ each_user }}id,
        {{ "in_basket," if balances }}
        link_set,
        kind,
        owned.strength * signals.strength * coalesce(memory / (memory + newer), 1) AS strength
    FROM _owned AS owned
    INNER JOIN _signals AS signals USING (event_number)
    WHERE signals.strength > 0
),

_further_votes AS NOT MATERIALIZED (
    SELECT {{ each_user }}link.neighbour_id, link.id, voter.kind, {{ "in_basket, " if balances }}voter.strength * link.score AS vote
    FROM _voters AS voter
    INNER JOIN _further AS link ON voter.id = link.id AND voter.link_set = link.link_set
),

_seen AS (
    {{ default() }}
    {% if user and source.event %}
    UNION ALL
    SELECT id FROM _hints WHERE hides = 1{{ " AND NOT " ~ may_repeat if may_repeat }}
    {% endif %}
    {% if browsed %}
    UNION ALL
    SELECT item_id FROM _browsed
    WHERE item_id IS NOT NULL AND event_number IN (SELECT event_number FROM _signals WHERE hides = 1)
    {% endif %}
),

-- An item is one reason, under the signal by which it did most.
_reasoned_votes AS (
    SELECT {{ each_user }}item_id, reason, max(vote) AS vote
    FROM (
        {{ default() | indent }}
    ) AS votes
    GROUP BY {{ each_user }}item_id, reason
),

/* For many users. */

_visits AS NOT MATERIALIZED (
    SELECT rater FROM _events
    {% if source.event %}
    UNION ALL
    SELECT rater FROM _browsing
    {% endif %}
),

_seen_items AS (
    {{ default() }}
    {% if source.event and not repeats %}
    UNION ALL
    SELECT rater, id, 1 FROM _hints WHERE hides = 1
    {% endif %}
)
