SELECT
    id,
    neighbour_id,
    score,
    overlap,
    rank
FROM {{ ref("neighbours") }}
