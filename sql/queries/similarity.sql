SELECT
    id,
    neighbour_id,
    score,
    overlap
FROM {{ ref("scores") }}
