-- From the source's events to one row for each user and item. Every question starts here.
WITH

-- The source under short names: id is the {{ of[:-1] }} to compare, and rater the {{ raters[:-1] }}.
_columns AS NOT MATERIALIZED (
    SELECT
        {{ source.ids(of).sql(dialect) }} AS id,
        {{ source.ids(raters).sql(dialect) }} AS rater,
        {% if source.reads_time %}
        {{ source.time_sql(dialect) }} AS rated_at,
        {% endif %}
        {{ source.rating_sql(dialect) }} AS rating
    FROM {{ source.relation }} AS source
    {% if source.event and not source.evidence %}
    WHERE {{ source.kind_sql(dialect) }} IN ({{ source.goal | map("literal") | join(", ") }})
    {% endif %}
),

-- The events of other kinds than the goal's. They hint at taste, and make no item owned.
_evidence AS NOT MATERIALIZED (
    SELECT
        {{ source.ids(of).sql(dialect) }} AS id,
        {{ source.ids(raters).sql(dialect) }} AS rater,
        {% if source.time %}
        {{ source.time_sql(dialect) }} AS rated_at,
        {% endif %}
        {{ source.kind_sql(dialect) }} AS kind
    FROM {{ source.evidence or source.relation }} AS source
    WHERE
        {{ source.ids(of).sql(dialect) }} IS NOT NULL AND {{ source.ids(raters).sql(dialect) }} IS NOT NULL
        AND {{ source.kind_sql(dialect) }} NOT IN ({{ source.goal | map("literal") | join(", ") }})
),

_source AS NOT MATERIALIZED (
    {% if source.clean %}
    SELECT * FROM _columns
    {% else %}
    -- Rows with both ids{{ ", and a rating that is a number whose square fits a float" if source.rating }}.
    SELECT id, rater, {{ "rated_at, " if source.reads_time }}CAST(rating AS DOUBLE) AS rating
    FROM _columns
    WHERE
        id IS NOT NULL AND rater IS NOT NULL
        {% if source.rating %}
        AND {{ usable("rating") }}
        {% endif %}
    {% endif %}
),

-- The rows that the answer rests on. A question that needs fewer has its own version of this step.
_needed AS NOT MATERIALIZED (
    SELECT * FROM _source
),

_latest AS NOT MATERIALIZED (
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
),

_merged AS (
    {% set combined = {"sum": "sum", "max": "max"}.get(source.duplicates, "avg") ~ "(rating)" %}
    {% if source.unique %}
    SELECT * FROM _needed
    {% else %}
    -- One row for each user and item.
    SELECT
        id,
        rater,
        {% if source.keeps_time and source.kind == "weights" %}
        -- A return is no new sale, so a pair dates from its latest positive weight.
        CASE WHEN max(rating) > 0 THEN max(CASE WHEN rating > 0 THEN rated_at END) ELSE max(rated_at) END AS rated_at,
        {% elif source.keeps_time %}
        max(rated_at) AS rated_at,
        {% endif %}
        {% if source.kind == "pairs" %}
        CAST(1 AS DOUBLE) AS rating
        {% else %}
        {{ denoised(combined, "count(*)") | indent }} AS rating
        {% endif %}
    FROM _latest
    GROUP BY id, rater
    {% endif %}
),

-- A pair whose weights total nothing, as after a return, does not count.
_counted AS NOT MATERIALIZED (
    SELECT * FROM _merged
    {% if source.kind == "weights" %}
    WHERE rating > 0
    {% endif %}
),

_ratings AS (
    {% if source.max_per_user %}
    -- At most {{ source.max_per_user }} ratings of each user: the latest, then the highest.
    SELECT * FROM (
        SELECT
            *,
            row_number() OVER (
                PARTITION BY {{ user_key }}
                ORDER BY {{ "rated_at DESC NULLS LAST, " if source.time }}rating DESC, {{ ascending(item_key, "items") }}
            ) AS position_in_cap
        FROM _counted
    ) AS ranked
    WHERE position_in_cap <= {{ source.max_per_user }}
    {% else %}
    SELECT * FROM _counted
    {% endif %}
)
