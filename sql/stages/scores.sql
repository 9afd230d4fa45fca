-- An undefined score is no row: NULL, NaN and infinity all fail the test.
SELECT
    id,
    neighbour_id,
    {{ number("score") ~ " AS " if formula.custom }}score,
    CAST(n AS INTEGER) AS overlap
FROM _working
WHERE abs(score) < 1e300
