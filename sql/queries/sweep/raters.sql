-- Each rater's number, and how many values they have.
SELECT
    CAST(row_number() OVER () - 1 AS INTEGER) AS number,
    rater,
    count(*) AS size
FROM _values
GROUP BY rater
