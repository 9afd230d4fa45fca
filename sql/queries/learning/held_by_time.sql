-- The sample as it stood before its latest tenth began, and that tenth held out. It is cut by
-- rows, not by pairs: an item that is bought again after the cut was already owned.
WITH events AS (
    SELECT sampled.*, event.rated_at
    FROM _source AS event
    INNER JOIN _users AS users ON event.rater = users.user_id
    INNER JOIN _popularity AS items ON event.id = items.item_id
    INNER JOIN _sample AS sampled
        ON users.user_number = sampled.user_number AND items.rank - 1 = sampled.item_number
),

beginnings AS (
    SELECT
        min(rated_at) AS first_at,
        cume_dist() OVER (ORDER BY min(rated_at) ASC NULLS FIRST) AS share
    FROM events
    GROUP BY user_number, item_number
),

cut AS (
    SELECT max(first_at) AS cut_at FROM beginnings WHERE share <= 0.9
)

SELECT
    {% if source.kind != "pairs" %}
    max(rating) AS rating,
    {% endif %}
    CAST(rank() OVER (
        ORDER BY max(CASE WHEN rated_at <= cut_at THEN rated_at END) ASC NULLS FIRST
    ) AS INTEGER) AS moment,
    user_number,
    item_number,
    coalesce(min(rated_at) > min(cut_at), false) AS held
FROM events
CROSS JOIN cut
GROUP BY user_number, item_number
