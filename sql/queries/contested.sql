-- The rows of the pairs that have different ratings.
SELECT * FROM (
    SELECT
        *,
        min(rating) OVER pair < max(rating) OVER pair AS is_contested
    FROM _needed
    WINDOW pair AS (PARTITION BY id, rater)
) AS repeats
WHERE is_contested
