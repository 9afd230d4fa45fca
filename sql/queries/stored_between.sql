SELECT
    id,
    neighbour_id,
    score,
    overlap
FROM {{ ref("neighbours") }}
WHERE id {{ seeds }} AND neighbour_id {{ other }}
