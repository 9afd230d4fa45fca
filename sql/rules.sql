-- Rules "who has this also has that". Each measure's formula comes from its file in metrics/.
WITH

_baskets AS (
    SELECT CAST(count(DISTINCT rater) AS DOUBLE) AS raters FROM _ratings
),

-- A pair is no more frequent than either of its items, so rare ones need no join (Apriori).
_frequent AS (
    SELECT id, CAST(count(*) AS DOUBLE) AS baskets FROM _ratings
    GROUP BY id
    HAVING count(*) + 1 >= (SELECT {{ least.support }} * raters FROM _baskets)
),

_contents AS (
    SELECT id, rater FROM _ratings
    WHERE id IN (SELECT id FROM _frequent)
),

-- The kernel can make this step.
_together AS (
    SELECT x.id, y.id AS neighbour_id, count(*) AS overlap
    FROM _contents AS x
    INNER JOIN _contents AS y ON x.rater = y.rater AND x.id <> y.id
    GROUP BY x.id, y.id
),

_counts AS (
    SELECT
        together.id,
        neighbour_id,
        overlap,
        CAST(overlap AS DOUBLE) AS n,
        x.baskets AS x_count,
        y.baskets AS y_count,
        raters
    FROM _together AS together
    INNER JOIN _frequent AS x ON together.id = x.id
    INNER JOIN _frequent AS y ON neighbour_id = y.id
    CROSS JOIN _baskets
),

_measured AS (
    SELECT
        id,
        neighbour_id,
        overlap,
        {{ measures.support }} AS support,
        {{ measures.confidence }} AS confidence,
        {{ measures.lift }} AS lift
    FROM _counts
),

_strongest AS (
    SELECT * FROM _measured
    WHERE
        support + 1e-12 >= {{ least.support }}
        AND confidence + 1e-12 >= {{ least.confidence }}
        AND lift + 1e-12 >= {{ least.lift }}
    ORDER BY {{ tied("lift") }} DESC, overlap DESC, {{ ascending("id", of) }}, {{ ascending("neighbour_id", of) }}
    {% if most %}
    LIMIT {{ most }}
    {% endif %}
)
