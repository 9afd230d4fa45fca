{# For Spark, which joins each rater's rows in one task. A busy rater's are dealt into groups, and
   each group meets a copy of them all, so the work spreads over many tasks. #}
{% set salt = "pmod(hash(id), groups)" if side == "own" else "explode(sequence(0, groups - 1))" %}
SELECT /*+ REPARTITION({{ tasks }}, rater, salt) */
    id,
    rater,
    value,
    {{ salt }} AS salt
FROM (
    SELECT
        *,
        CAST(ceil(count(*) OVER (PARTITION BY rater) / 200) AS INTEGER) AS groups
    FROM {{ ref("values") }}
) AS sized
