-- Popularity in which a pair counts half once a fiftieth of all the pairs is newer. Age is a rank
-- and not a duration, so that one stray date cannot set the present or the pace.
SELECT
    item_id,
    score,
    row_number() OVER (ORDER BY {{ tied("score") }} DESC, item_id ASC) AS rank
FROM (
    SELECT item_id, sum(power(0.5, 50 * age)) AS score
    FROM (
        SELECT rater AS item_id, percent_rank() OVER (ORDER BY rated_at DESC NULLS LAST) AS age
        FROM _ratings
    )
    GROUP BY item_id
)
