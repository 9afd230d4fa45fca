-- Scoring a snapshot a block of entities at a time, under dense numbers. For DuckDB alone.
WITH

-- Each rater's number, and how many values they have.
_raters AS (
    SELECT
        CAST(row_number() OVER () - 1 AS INTEGER) AS number,
        rater,
        count(*) AS size
    FROM _values
    GROUP BY rater
),

_profiles AS (
    {% set counts = formula.profile_names | reject("==", "squares") | list %}
    -- Each entity's number, what its scores need, and its rows in the self-join.
    SELECT
        CAST(row_number() OVER (ORDER BY id ASC) - 1 AS INTEGER) AS id,
        id AS original,
        {% for name in counts %}
        entity_{{ name }},
        {% endfor %}
        squares,
        joined
    FROM (
        SELECT
            id,
            sum(value * value) AS squares,
            CAST(sum(raters.size) AS DOUBLE) AS joined
        FROM _values
        INNER JOIN raters USING (rater)
        GROUP BY id
    ) AS entities
    {% if counts %}
    INNER JOIN _entity_statistics USING (id)
    {% endif %}
),

-- The values under dense numbers, sorted so that a block's rows lie together.
_matrix AS (
    SELECT
        profiles.id,
        raters.number AS rater,
        valued.value
    FROM _values AS valued
    INNER JOIN profiles ON valued.id = profiles.original
    INNER JOIN raters ON valued.rater = raters.rater
    ORDER BY profiles.id ASC, raters.number ASC
),

-- Runs of entities, each with a bounded number of pairs and of joined rows.
_blocks AS (
    SELECT
        min(id) AS first,
        max(id) AS last,
        CAST(sum(joined) AS DOUBLE) AS joined
    FROM (
        SELECT
            *,
            floor(sum(
                greatest(least(joined, {{ entities }}) / {{ most_pairs }}, joined / {{ most_rows }})
            ) OVER (ORDER BY id ASC)) AS block
        FROM {{ table }}
    ) AS numbered
    GROUP BY block
    ORDER BY block ASC
),

-- The scores that reach their entity's bar, where it has one yet.
_candidates AS (
    SELECT id, neighbour_id, score, overlap
    FROM _scores
    LEFT JOIN bars USING (id)
    WHERE bar IS NULL OR {{ formula.sort_key }} >= bar
),

-- Lists under their own ids again.
_with_ids AS (
    SELECT
        own.original AS id,
        other.original AS neighbour_id,
        list.score,
        list.overlap,
        CAST(list.rank AS INTEGER) AS rank
    FROM _neighbours AS list
    INNER JOIN profiles AS own ON list.id = own.id
    INNER JOIN profiles AS other ON list.neighbour_id = other.id
    ORDER BY list.id ASC, list.rank ASC
),

-- No rows, with the types of a table of neighbours and of a table of items.
_no_neighbours AS (
    SELECT id, id AS neighbour_id, 0e0 AS score, 0 AS overlap, 0 AS rank FROM _source
    LIMIT 0
),

_no_further AS (
    SELECT id, 0 AS link_set, id AS neighbour_id, 0e0 AS score FROM _source
    LIMIT 0
),

_no_items AS (
    SELECT {{ item_key }} AS item_id, 0e0 AS score, 0 AS rank, 0e0 AS bonus, 1e0 AS rise FROM _source
    LIMIT 0
)
