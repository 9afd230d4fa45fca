-- Spark's own steps of similarity.sql.
WITH

_grouped_values AS (
    SELECT
        *,
        CAST(ceil(count(*) OVER (PARTITION BY rater) / 200) AS INTEGER) AS groups
    FROM _values
),

_pairs AS (
    {% if tasks %}
    -- Spark joins each rater's rows in one task. So a busy rater's are dealt into groups, and each
    -- group meets a copy of them all. With few tasks, each sums many rows before the shuffle.
    SELECT /*+ COALESCE({{ tasks }}) */
        own.id,
        other.id AS neighbour_id,
        own.rater,
        own.value AS x,
        other.value AS y
    FROM (
        SELECT /*+ REPARTITION({{ tasks }}, rater, salt) */ id, rater, value, pmod(hash(id), groups) AS salt
        FROM _grouped_values
    ) AS own
    INNER JOIN (
        SELECT /*+ REPARTITION({{ tasks }}, rater, salt) */ id, rater, value, explode(sequence(0, groups - 1)) AS salt
        FROM _grouped_values
    ) AS other ON own.rater = other.rater AND own.salt = other.salt
    WHERE own.id < other.id
    {% else %}
    {{ default() }}
    {% endif %}
)
