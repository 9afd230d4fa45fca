{# For each request, the mean departure among the nearest neighbours that have a rating to give. #}
SELECT
    id,
    rater,
    sum(score * departure) / (sum(score) + {{ prior }}) AS departure,
    count(*) AS support
FROM (
    SELECT
        request.id,
        request.rater,
        link.score,
        (known.rating - known.centre) / known.unit AS departure,
        row_number() OVER (PARTITION BY request.id, request.rater ORDER BY link.rank) AS place
    FROM {{ ref("requests") }} AS request
    INNER JOIN {{ ref("expected", of_rows="ratings") }} AS known ON request.rater = known.rater
    INNER JOIN {{ ref("links") }} AS link ON request.id = link.id AND known.id = link.neighbour_id
) AS voters
WHERE place <= {{ voters }}
GROUP BY id, rater
