{% if formula.pair_value %}
-- Values that depend on the rest of the pair's overlap{{ ". " ~ formula.notes["pair_value"] if "pair_value" in formula.notes else "." }}
SELECT
    id,
    neighbour_id,
    rater,
    CAST({{ formula.pair_value | portable | substitute({"value": "x"}) | indent }} AS DOUBLE) AS x,
    CAST({{ formula.pair_value | portable | substitute({"value": "y"}) | indent }} AS DOUBLE) AS y
FROM _pairs
{% elif shifts %}
-- Subtracting each side's lowest value leaves the score as it is. It keeps the digits of nearly
-- equal ratings, and makes a constant side exactly 0.
SELECT
    id,
    neighbour_id,
    rater,
    x - min(x) OVER (PARTITION BY id, neighbour_id) AS x,
    y - min(y) OVER (PARTITION BY id, neighbour_id) AS y
FROM _pairs
{% else %}
SELECT * FROM _pairs
{% endif %}
