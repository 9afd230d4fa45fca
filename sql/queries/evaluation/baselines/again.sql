-- Each user's own items: those that they have had at the most times, then the latest.
SELECT
    id AS user_id,
    rater AS item_id,
    row_number() OVER (
        PARTITION BY id ORDER BY count(*) DESC, max(rated_at) DESC NULLS LAST, rater ASC
    ) AS rank
FROM _source
WHERE id {{ users }}
GROUP BY id, rater
QUALIFY rank <= {{ limit }}
