-- For each request, the departures of the nearest neighbours that have a rating to give.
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
        (known.rating - known.centre) / known.unit AS departure,
        row_number() OVER (PARTITION BY request.id, request.rater ORDER BY link.rank ASC) AS place
    FROM _requests AS request
    INNER JOIN _expected_ratings AS known ON request.rater = known.rater
    INNER JOIN _links AS link ON request.id = link.id AND known.id = link.neighbour_id
) AS voters
WHERE place <= {{ method.voters }}
GROUP BY id, rater
