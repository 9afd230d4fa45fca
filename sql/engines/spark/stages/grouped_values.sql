SELECT
    *,
    CAST(ceil(count(*) OVER (PARTITION BY rater) / 200) AS INTEGER) AS groups
FROM _values
