-- Neighbours from a stored table, which stands in for the step _neighbours.
WITH

_nearest AS (
    SELECT neighbour_id, score, overlap
    FROM _neighbours
    WHERE id {{ seeds }}{{ allowed("neighbour_id", among, exclude) }}
    ORDER BY rank ASC
    {% if limit %}
    LIMIT {{ limit }}
    {% endif %}
),

_between AS (
    SELECT id, neighbour_id, score, overlap
    FROM _neighbours
    WHERE id {{ seeds }} AND neighbour_id {{ other }}
),

_lists AS (
    SELECT id, neighbour_id, score, overlap, rank
    FROM _neighbours
    WHERE id {{ seeds or "IS NOT NULL" }}{{ allowed("neighbour_id", among, exclude) }}{{ " AND rank <= " ~ k if k }}
    ORDER BY id ASC, rank ASC
)
