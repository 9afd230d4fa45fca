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

-- The commonest kinds of event besides the goal.
_kinds AS (
    SELECT kind FROM _evidence
    GROUP BY kind
    ORDER BY count(*) DESC, kind ASC
    LIMIT {{ k }}
),

-- Every user and item that have met. A crawler buys nothing, so any kind of event makes it outsized.
_met AS (
    SELECT id, rater FROM _ratings
    {% if kinds %}
    UNION
    SELECT id, rater FROM _evidence
    {% endif %}
),

_user_sizes AS (
    SELECT rater AS user_id, count(*) AS size FROM _met
    GROUP BY rater
),

_item_likes AS (
    SELECT DISTINCT id AS item_id FROM _met
),

-- Every item that anyone has had, and how many of the users who are learned from like it.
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
        coalesce(likes, 0) AS likes,
        CAST(row_number() OVER (ORDER BY coalesce(likes, 0) DESC, {{ ascending("item_id", "items") }}) - 1 AS INTEGER) AS item_number
    {% if kinds or described %}
    FROM (
        SELECT item_id FROM _item_likes
        {% if described %}
        UNION
        SELECT item FROM _words
        {% endif %}
    ) AS every_item
    LEFT JOIN _learned_likes USING (item_id)
    {% else %}
    FROM _learned_likes
    {% endif %}
),

-- The words as numbers, without those that most of a large catalogue has.
_numbered_words AS (
    SELECT user_number, voter_number
    FROM (
        SELECT
            CAST(dense_rank() OVER (ORDER BY word ASC) AS INTEGER) AS user_number,
            item_number AS voter_number,
            count(*) OVER (PARTITION BY word) AS holders
        FROM _words
        INNER JOIN _catalogue ON item = item_id
    ) AS counted
    WHERE holders <= greatest(1000, (SELECT count(*) / 2 FROM _catalogue))
),

-- The items that anyone likes.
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
    FROM (SELECT DISTINCT rater AS user_id FROM _met) AS everyone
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

-- The events of the other kinds, as numbers. Each kind has a bit, and the goal's is 1.
_hints AS (
    SELECT
        {{ "hint.rated_at AS latest_at," if timed }}
        users.user_number,
        items.item_number AS voter_number,
        CASE hint.kind {% for kind in kinds %}WHEN {{ kind | literal }} THEN {{ 2 ** loop.index }} {% endfor %}END AS kinds
    FROM _evidence AS hint
    INNER JOIN _users AS users ON hint.rater = users.user_id
    INNER JOIN _catalogue AS items ON hint.id = items.item_id
    WHERE hint.kind IN ({{ counted | map("literal") | join(", ") }})
),

-- The pairs, or the sample's, and those that have only other kinds of event.
_with_hints AS (
    SELECT
        {{ "coalesce(max(rating), 1) AS rating," if source.kind != "pairs" }}
        {{ "coalesce(max(CASE WHEN kinds = 1 THEN latest_at END), max(latest_at)) AS latest_at," if timed }}
        {{ "held," if one_user_in }}
        user_number,
        voter_number,
        CAST(sum(DISTINCT kinds) AS INTEGER) AS kinds
    FROM (
        SELECT
            {{ "rating," if source.kind != "pairs" }}
            {{ "held," if one_user_in }}
            {{ "latest_at, " if timed }}user_number,
            voter_number,
            1 AS kinds
        FROM {{ ref("trial" if one_user_in else "pairs") }}
        UNION ALL
        SELECT
            {{ "NULL AS rating," if source.kind != "pairs" }}
            {% if one_user_in %}
            {{ "CASE WHEN latest_at > (SELECT cut_at FROM " ~ ref("cut") ~ ") THEN 1 ELSE 0 END" if timed else 0 }} AS held,
            {% endif %}
            *
        FROM _hints
        WHERE user_number % {{ one_user_in or 1 }} = 0
    ) AS every_kind
    GROUP BY {{ "held, " if one_user_in }}user_number, voter_number
),

-- The k lowest hashes of the pairs that are learned from.
_sketch AS (
    SELECT array_agg(code) AS sketch
    FROM (
        SELECT hash(id, rater) AS code FROM _met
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
        taken_at AS latest_at,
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

-- With other signals it has made _blended too, which has each set of links. The first is the page.
_page AS (
    {% if "blended" in tables %}
    SELECT * FROM _blended
    WHERE link_set = 0 AND voter_number {{ voters }}
    {% else %}
    SELECT *, 0 AS reserved FROM _weights
    WHERE voter_number {{ voters }}
    {% endif %}
),

_further AS (
    SELECT voter.item_id AS id, link.link_set, target.item_id AS neighbour_id, link.score
    FROM {{ ref("blended") if "blended" in tables else "(SELECT *, 0 AS link_set FROM " ~ ref("weights") ~ ")" }} AS link
    INNER JOIN _catalogue AS voter ON link.voter_number = voter.item_number
    INNER JOIN _catalogue AS target ON link.item_number = target.item_number
    WHERE link.link_set > 0
),

-- An item's page needs its strongest links, and a user's list those to what is rising.
_ranked_weights AS (
    SELECT
        link.*,
        row_number() OVER (
            PARTITION BY link.voter_number ORDER BY round(link.score * 1e12) DESC, link.item_number ASC
        ) AS for_page,
        row_number() OVER (
            PARTITION BY link.voter_number ORDER BY round(link.score * coalesce(rise, 1) * 1e12) DESC, link.item_number ASC
        ) AS for_list
    FROM _page AS link
    LEFT JOIN _trends AS trends ON link.item_number = trends.item_number
),

_kept_weights AS (
    {% if timed or described %}
    -- The two take turns, after the links to new items.
    SELECT * FROM (
        SELECT
            *,
            row_number() OVER (
                PARTITION BY voter_number ORDER BY reserved DESC, least(for_page, for_list) ASC, for_page ASC
            ) AS turn
        FROM _ranked_weights
    ) AS in_turn
    WHERE turn <= {{ k }}
    {% else %}
    SELECT * FROM _page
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
        INNER JOIN _catalogue AS voter ON link.voter_number = voter.item_number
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
