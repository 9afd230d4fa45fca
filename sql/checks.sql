-- Small questions about the source, each asked by itself.
WITH

_known_ids AS (
    SELECT DISTINCT id FROM _source
    WHERE id {{ ids }}
),

-- The ids that sort next to an unknown one, or the first few when it is not even of their type.
-- The inner limits keep a bestseller's rows from all being read.
_near_ids AS (
    SELECT id FROM (
        SELECT DISTINCT id FROM (
            SELECT id FROM _source{{ " WHERE id >= " ~ id_asked if id_asked }} ORDER BY id ASC LIMIT 100
        ) AS next_rows
        ORDER BY id ASC LIMIT 2
    ) AS later
    {% if id_asked %}
    UNION
    SELECT id FROM (
        SELECT DISTINCT id FROM (
            SELECT id FROM _source WHERE id < {{ id_asked }} ORDER BY id DESC LIMIT 100
        ) AS last_rows
        ORDER BY id DESC LIMIT 2
    ) AS earlier
    UNION
    -- And its other spellings.
    SELECT id FROM _source WHERE id {{ spellings }}
    {% endif %}
),

_most_rated AS (
    SELECT id FROM _source
    GROUP BY id
    ORDER BY count(*) DESC, {{ ascending("id", of) }}
    LIMIT {{ n }}
),

_first_negative AS (
    SELECT id, rater, rating FROM _ratings
    WHERE rating < 0
    LIMIT 1
),

_first_repeat AS (
    SELECT id, rater FROM _source
    GROUP BY id, rater
    HAVING count(*) > 1
    LIMIT 1
),

-- A rating that is there, but is no number.
_first_text AS (
    SELECT source.{{ source.rating | quote }} FROM {{ source.relation }} AS source
    WHERE source.{{ source.rating | quote }} <> '' AND {{ source.rating_sql(dialect) }} IS NULL
    LIMIT 1
),

_first_inexact AS (
    SELECT 1 AS found FROM _values
    WHERE NOT {{ sums_exactly("value") }}
    LIMIT 1
),

-- The rows of the pairs that have different ratings.
_contested AS (
    SELECT * FROM (
        SELECT
            *,
            min(rating) OVER pair < max(rating) OVER pair AS is_contested
        FROM _needed
        WINDOW pair AS (PARTITION BY id, rater)
    ) AS repeats
    WHERE is_contested
),

-- Comparing ids joins each rater's ratings with each other.
_join_size AS (
    SELECT
        count(*) AS raters,
        coalesce(sum(size * size), 0) AS joined_rows
    FROM (SELECT CAST(count(*) AS DOUBLE) AS size FROM _ratings GROUP BY rater) AS sizes
),

_counts AS (
    SELECT
        (SELECT count(*) FROM _columns) AS all_rows,
        (SELECT count(*) FROM _source) AS usable_rows,
        (SELECT count(*) FROM _merged) AS pairs,
        (SELECT count(*) FROM _counted) AS counted,
        (SELECT count(*) FROM _ratings) AS ratings
)
