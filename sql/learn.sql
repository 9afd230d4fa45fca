-- The rows that a recommender learns from, and its two tables from what it has learned.
WITH

-- A row if the times say anything. A table that `load` made has the column even with no times.
_has_times AS (
    SELECT 1 AS has_times
    FROM (
        SELECT min(rated_at) < max(rated_at) AS varied, count(rated_at) * 10 >= count(*) AS usual
        FROM _source
    ) AS times
    WHERE varied AND usual
),

-- Every item, and how many of the users who are learned from like it.
_learned_likes AS (
    SELECT
        rated.id AS item_id,
        count(CASE WHEN {{ likes("rated.rating") }} AND outsized.user_id IS NULL THEN 1 END) AS likes
    FROM _ratings AS rated
    LEFT JOIN _outsized AS outsized ON rated.rater = outsized.user_id
    GROUP BY rated.id
),

-- The items that can be voted for, liked or not. Popular ones come first, which shortens the sums.
_catalogue AS (
    SELECT
        item_id,
        likes,
        CAST(row_number() OVER (ORDER BY likes DESC, {{ ascending("item_id", "items") }}) - 1 AS INTEGER) AS item_number
    FROM _learned_likes
),

-- What can vote. Having an item has the item's own number, and any other voter a number past those.
_voters AS (
    SELECT item_id, item_number AS voter_number FROM _catalogue
    WHERE likes > 0
),

-- The items, those that are liked, their pairs, and the pairs of the leading k.
_sizes AS (
    SELECT
        count(*) AS items,
        count(CASE WHEN likes > 0 THEN 1 END) AS liked_items,
        coalesce(sum(likes), 0) AS pairs,
        coalesce(sum(CASE WHEN item_number < {{ k }} THEN likes END), 0) AS leading_pairs
    FROM _catalogue
),

-- A number for each user who is learned from, the same on every engine.
_users AS (
    SELECT
        user_id,
        CAST(row_number() OVER (ORDER BY {{ ascending("user_id", "users") }}) - 1 AS INTEGER) AS user_number
    FROM (SELECT DISTINCT rater AS user_id FROM _ratings) AS everyone
    WHERE user_id NOT IN (SELECT user_id FROM _outsized)
),

-- What is learned from: the liked pairs, as numbers.
_pairs AS (
    SELECT
        {% if source.kind != "pairs" %}
        rated.rating,
        {% endif %}
        {% if timed %}
        rated.rated_at AS latest_at,
        {% endif %}
        users.user_number,
        voters.voter_number
    FROM _ratings AS rated
    INNER JOIN _users AS users ON rated.rater = users.user_id
    INNER JOIN _voters AS voters ON rated.id = voters.item_id
    WHERE {{ likes("rated.rating") }}
),

-- The k lowest hashes of the pairs that are learned from.
_sketch AS (
    SELECT array_agg(code) AS sketch
    FROM (
        SELECT hash(id, rater) AS code FROM _ratings
        WHERE rater NOT IN (SELECT user_id FROM _outsized)
        ORDER BY code ASC
        LIMIT {{ k }}
    ) AS lowest
),

-- The pairs that settings are chosen on.
_sample AS (
    SELECT * FROM _pairs
    WHERE user_number % {{ one_user_in }} = 0
),

-- The sample, with a fifth of it held out. The square scatters alike on every engine.
_held_at_random AS (
    SELECT *, CASE WHEN (seed * seed % 1000003) % 5 = 0 THEN 1 ELSE 0 END AS held
    FROM (
        SELECT
            *,
            (CAST(user_number AS BIGINT) * 48271 + CAST(voter_number AS BIGINT) * 16807) % 1000003 AS seed
        FROM _sample
    ) AS seeded
),

-- Every event of the sample's users, as numbers. A pair that is no longer liked may have been at the cut.
_events AS (
    SELECT voters.voter_number AS id, users.user_number AS rater, event.rated_at, event.rating
    FROM _source AS event
    INNER JOIN _users AS users ON event.rater = users.user_id
    INNER JOIN _voters AS voters ON event.id = voters.item_id
    {% if source.max_per_user %}
    INNER JOIN _sample AS capped ON users.user_number = capped.user_number AND voters.voter_number = capped.voter_number
    {% endif %}
    WHERE users.user_number % {{ one_user_in }} = 0
),

-- Each pair as it stood at each of its times, and whether it was then liked.
_timeline AS (
    SELECT
        *,
        CASE WHEN {{ "rating > 0" if source.kind == "weights" else likes("rating") }} THEN 1 ELSE 0 END AS is_liked
    FROM _dated_states
),

-- The time after which a tenth of the pairs began.
_cut AS (
    SELECT max(first_at) AS cut_at
    FROM (
        SELECT
            min(rated_at) AS first_at,
            cume_dist() OVER (ORDER BY min(rated_at) ASC NULLS FIRST) AS share
        FROM _timeline
        WHERE is_liked = 1
        GROUP BY id, rater
    ) AS beginnings
    WHERE share <= 0.9
),

_divided AS (
    SELECT states.*, CASE WHEN rated_at > cut_at THEN 1 ELSE 0 END AS held
    FROM _timeline AS states
    CROSS JOIN _cut AS cut
),

-- The sample as it stood at the cut. The pairs that began later are held out, as they stand now.
_held_by_time AS (
    SELECT
        {% if source.kind != "pairs" %}
        rating,
        {% endif %}
        CASE WHEN held = 0 THEN taken_at END AS latest_at,
        rater AS user_number,
        id AS voter_number,
        held
    FROM (
        SELECT *, row_number() OVER (PARTITION BY id, rater ORDER BY held ASC, later ASC) AS place
        FROM _divided
    ) AS ranked
    WHERE place = 1 AND is_liked = 1
),

-- The learner has now made _weights(voter_number, item_number, score, overlap), and
-- _trends(item_number, trend, rise), whose rows all have the four numbers of this step too.
_strengths AS (
    SELECT origin, flat, unit, blend FROM _trends
    LIMIT 1
),

-- An item's page needs its strongest links, and a user's list those to what is rising.
_ranked_weights AS (
    SELECT
        link.*,
        row_number() OVER (
            PARTITION BY link.voter_number ORDER BY round(link.score * 1e12) DESC, link.item_number ASC
        ) AS for_page,
        row_number() OVER (
            PARTITION BY link.voter_number ORDER BY round(link.score * trends.rise * 1e12) DESC, link.item_number ASC
        ) AS for_list
    FROM _weights AS link
    INNER JOIN _trends AS trends ON link.item_number = trends.item_number
),

_kept_weights AS (
    {% if timed %}
    -- The two take turns.
    SELECT * FROM (
        SELECT
            *,
            row_number() OVER (PARTITION BY voter_number ORDER BY least(for_page, for_list) ASC, for_page ASC) AS turn
        FROM _ranked_weights
    ) AS in_turn
    WHERE turn <= {{ k }}
    {% else %}
    SELECT * FROM _weights
    {% endif %}
),

-- Each voter's best links, under their ids. Scores that agree to 12 decimals are tied.
_links AS (
    SELECT * FROM (
        SELECT
            voter.item_id AS id,
            target.item_id AS neighbour_id,
            link.score,
            link.overlap,
            CAST(row_number() OVER (
                PARTITION BY link.voter_number
                ORDER BY round(link.score * 1e12) DESC, link.overlap DESC, {{ ascending("target.item_id", "items") }}
            ) AS INTEGER) AS rank
        FROM _kept_weights AS link
        INNER JOIN _voters AS voter ON link.voter_number = voter.voter_number
        INNER JOIN _catalogue AS target ON link.item_number = target.item_number
    ) AS ranked
    WHERE rank <= {{ k }}
),

-- Every item by its trend. If nobody likes anything, there is none.
_items AS (
    SELECT
        items.item_id,
        coalesce(trend, 0) AS score,
        CAST(row_number() OVER (ORDER BY round(trend * 1e12) DESC, items.item_number ASC) AS INTEGER) AS rank,
        -- The votes of a user's history are multiplied by the rise, and then the bonus is added.
        coalesce(blend * trend, 0) AS bonus,
        coalesce(rise, 1) AS rise
    FROM _catalogue AS items
    LEFT JOIN _trends AS trends ON items.item_number = trends.item_number
)
