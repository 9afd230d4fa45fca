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
_item_likes AS (
    SELECT
        rated.id AS item_id,
        CAST(count(CASE WHEN {{ likes("rated.rating") }} AND outsized.user_id IS NULL THEN 1 END) AS DOUBLE) AS score
    FROM _ratings AS rated
    LEFT JOIN _outsized AS outsized ON rated.rater = outsized.user_id
    GROUP BY rated.id
),

-- The liked items, their pairs, and the pairs of the leading k of them.
_sizes AS (
    SELECT
        count(*) AS items,
        coalesce(sum(score), 0) AS pairs,
        coalesce(sum(CASE WHEN rank <= {{ k }} THEN score END), 0) AS leading_pairs
    FROM _popularity
    WHERE score > 0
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
        {% if learned.memory %}
        rated.rated_at AS latest_at,
        {% endif %}
        users.user_number,
        items.rank - 1 AS item_number
    FROM _ratings AS rated
    INNER JOIN _users AS users ON rated.rater = users.user_id
    INNER JOIN _popularity AS items ON rated.id = items.item_id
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

-- The sample, with a fifth of it held out. The square scatters alike on every engine.
_held_at_random AS (
    SELECT *, CASE WHEN (seed * seed % 1000003) % 5 = 0 THEN 1 ELSE 0 END AS held
    FROM (
        SELECT
            *,
            (CAST(user_number AS BIGINT) * 48271 + CAST(item_number AS BIGINT) * 16807) % 1000003 AS seed
        FROM _sample
    ) AS seeded
),

-- Every row of one user in k, as numbers. A pair that is no longer liked may have been at the cut.
_events AS (
    SELECT items.rank - 1 AS id, users.user_number AS rater, event.rated_at, event.rating
    FROM _source AS event
    INNER JOIN _users AS users ON event.rater = users.user_id
    INNER JOIN _popularity AS items ON event.id = items.item_id
    {% if source.max_per_user %}
    INNER JOIN _sample AS capped ON users.user_number = capped.user_number AND items.rank - 1 = capped.item_number
    {% endif %}
    WHERE items.score > 0 AND users.user_number % {{ k }} = 0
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

-- The sample as it stood at the cut. The pairs that began later are held out, as they stand now.
_held_by_time AS (
    SELECT
        {% if source.kind != "pairs" %}
        rating,
        {% endif %}
        CASE WHEN held = 0 THEN taken_at END AS latest_at,
        rater AS user_number,
        id AS item_number,
        held
    FROM (
        SELECT *, row_number() OVER (PARTITION BY id, rater ORDER BY held ASC, later ASC) AS place
        FROM (
            SELECT states.*, CASE WHEN rated_at > cut_at THEN 1 ELSE 0 END AS held
            FROM _timeline AS states
            CROSS JOIN _cut AS cut
        ) AS divided
    ) AS ranked
    WHERE place = 1 AND is_liked = 1
),

_kept_links AS (
    {% if k and learned.memory %}
    -- An item's page needs its strongest links, and a user's list those to what is rising. They take turns.
    SELECT * FROM (
        SELECT
            *,
            row_number() OVER (PARTITION BY source ORDER BY least(for_page, for_list) ASC, for_page ASC) AS turn
        FROM (
            SELECT
                link.*,
                row_number() OVER (
                    PARTITION BY link.source ORDER BY round(link.score * 1e12) DESC, link.target ASC
                ) AS for_page,
                row_number() OVER (
                    PARTITION BY link.source ORDER BY round(link.score * rise.score * 1e12) DESC, link.target ASC
                ) AS for_list
            FROM _learned AS link
            INNER JOIN _learned AS rise ON link.target = rise.target
            WHERE link.source >= 0 AND rise.source = -2
        ) AS ranked
    ) AS in_turn
    WHERE turn <= {{ k }}
    {% else %}
    SELECT * FROM _learned
    {% endif %}
),

-- Each item's best votes, under their ids. Scores that agree to 12 decimals are tied.
_links AS (
    SELECT * FROM (
        SELECT
            voter.item_id AS id,
            target.item_id AS neighbour_id,
            link.score,
            link.overlap,
            CAST(row_number() OVER (
                PARTITION BY link.source
                ORDER BY round(link.score * 1e12) DESC, link.overlap DESC, {{ ascending("target.item_id", "items") }}
            ) AS INTEGER) AS rank
        FROM _kept_links AS link
        INNER JOIN _popularity AS voter ON link.source = voter.rank - 1
        INNER JOIN _popularity AS target ON link.target = target.rank - 1
    ) AS ranked
    {% if k %}
    WHERE rank <= {{ k }}
    {% endif %}
),

-- Every item by its trend. One that nobody likes has none.
_items AS (
    SELECT
        items.item_id,
        coalesce(trend.score, 0) AS score,
        CAST(row_number() OVER (
            ORDER BY round(trend.score * 1e12) DESC NULLS LAST, items.rank
        ) AS INTEGER) AS rank,
        -- The votes of a user's history are multiplied by the rise, and then the bonus is added.
        {{ learned.blend }} * coalesce(trend.score, 0) AS bonus,
        coalesce(rise.score, 1) AS rise
    FROM _popularity AS items
    LEFT JOIN (SELECT * FROM _learned WHERE source = -1) AS trend ON items.rank - 1 = trend.target
    LEFT JOIN (SELECT * FROM _learned WHERE source = -2) AS rise ON items.rank - 1 = rise.target
)
