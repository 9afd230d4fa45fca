-- A user's rating of an item, from the neighbours that have one to give.
WITH

-- The pairs to predict.
_requests (id, rater) AS (
    {{ requests }}
),

_scale AS (
    SELECT
        min(rating) AS lowest,
        max(rating) AS highest,
        avg(rating) AS mean
    FROM _ratings
),

_means AS (
    SELECT
        id,
        avg(rating) AS mean
    FROM _ratings
    GROUP BY id
),

-- Each id's mean and spread. One that never varies takes the spread of all the ratings.
_habits AS (
    SELECT
        id,
        mean,
        CASE
            WHEN min(rating) < max(rating) THEN sqrt(avg((rating - mean) * (rating - mean)))
            ELSE (
                SELECT coalesce(nullif(sqrt(avg((rating - mean) * (rating - mean))), 0), 1)
                FROM _ratings CROSS JOIN _scale
            )
        END AS spread
    FROM _ratings
    INNER JOIN _means USING (id)
    GROUP BY id, mean
),

-- What the method expects of a pair before it hears from neighbours: a centre, and a unit in which
-- to measure departures from it. An id with no ratings has no bias.
_expected_requests AS (
    SELECT id, rater, {{ baseline() }} AS baseline, {{ centre() }} AS centre, {{ unit() }} AS unit
    FROM _requests
    {{ join_habits() }}
    {{ join_biases() }}
),

-- The same for each known rating that a request can draw on.
_expected_ratings AS (
    SELECT id, rater, rating, {{ centre() }} AS centre, {{ unit() }} AS unit
    FROM _ratings
    {{ join_habits() }}
    {{ join_biases() if method == "baseline" }}
    WHERE rater IN (SELECT rater FROM _requests)
),

-- The neighbours that get a vote. A score below 5e-13 ties with 0.
_links AS NOT MATERIALIZED (
    SELECT id, neighbour_id, score, rank FROM _neighbours
    WHERE score >= 5e-13
),

-- How far each known rating is from what was expected.
_departures AS (
    SELECT rater, id, (rating - centre) / unit AS departure FROM _expected_ratings
),

-- For each request, the departures of the nearest neighbours that have a rating to give.
_opinions AS (
    SELECT
        id,
        rater,
        sum(score * departure) AS weighted,
        sum(score) AS weight,
        count(*) AS support
    FROM (
        SELECT
            request.id,
            request.rater,
            link.score,
            known.departure,
            row_number() OVER (PARTITION BY request.id, request.rater ORDER BY link.rank ASC) AS place
        FROM _requests AS request
        INNER JOIN _departures AS known ON request.rater = known.rater
        INNER JOIN _links AS link ON request.id = link.id AND known.id = link.neighbour_id
    ) AS voters
    WHERE place <= {{ voters }}
    GROUP BY id, rater
),

-- Those that the kernel can take, when it does the step above.
_whole_requests AS (
    SELECT id, rater FROM _requests
    WHERE id IS NOT NULL AND rater IS NOT NULL
)

{% set lowest, highest = scale or ("lowest", "highest") %}
-- With no neighbours to ask, a prediction is the baseline. Either way it stays on the scale.
SELECT
    {{ user_key }} AS user_id,
    {{ item_key }} AS item_id,
    least(greatest(
        coalesce(centre + unit * (weighted / nullif(weight + {{ prior }}, 0)), baseline), {{ lowest }}
    ), {{ highest }}) AS rating,
    coalesce(support, 0) AS support
FROM _expected_requests
LEFT JOIN _opinions USING (id, rater)
CROSS JOIN _scale
