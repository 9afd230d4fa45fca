-- Many users' lists. They share the steps of recommend.sql as far as _scored.
WITH

-- Whoever has one of these rows gets a list.
_visits AS NOT MATERIALIZED (
    SELECT * FROM _events
),

-- The users in blocks of about ten million votes, which bounds the memory that one block takes.
_blocks AS (
    SELECT
        {{ user_key }} AS user_id,
        floor(sum(count(*)) OVER (ORDER BY {{ user_key }} ASC) * {{ k }} / 1e7) AS block
    FROM _visits
    GROUP BY {{ user_key }}
),

_excluded_pairs (user_id, item_id) AS (
    {{ exclude_pairs }}
),

_voted AS (
    SELECT user_id, item_id, score, basis, 0 AS place FROM _scored AS offer
    {{ unseen("offer.user_id", "offer.item_id") }}
),

_varied_votes AS (
    {{ one_per_family(ref("voted")) if families else "SELECT * FROM " ~ ref("voted") }}
),

-- Each user's best n by their votes.
_listed AS (
    SELECT * FROM (
        SELECT
            user_id,
            item_id,
            score,
            CAST(row_number() OVER (
                PARTITION BY user_id
                ORDER BY {{ tied("score") }} DESC, {{ ascending("item_id", "items") }}
            ) AS INTEGER) AS rank
        FROM _varied_votes
    ) AS ranked
    WHERE rank <= {{ limit }}
),

_voted_lists AS (
    SELECT user_id, item_id, score, rank, because_1, because_2, because_3
    FROM _listed
    INNER JOIN _reasons USING (user_id, item_id)
),

-- A recommender's item can be several reasons, so the kernel knows each by a number: the item's place
-- here, and then its set of links. A habit's set is 4.
_reason_ids AS (
    SELECT item_id AS id, (row_number() OVER (ORDER BY {{ ascending("item_id", "items") }}) - 1) * 5 AS first_number
    FROM _items
    ORDER BY first_number ASC
),

-- The kernel can make _voted_lists from the next six. A vote goes from a user to a reason...
_user_reasons AS (
    {% if voting.fills %}
    SELECT user_id, first_number{{ " + link_set" if blends }} AS reason, strength FROM _voters
    INNER JOIN _reason_ids USING (id)
    {% if has_habits %}
    UNION ALL
    SELECT user_id, first_number + 4, vote FROM _habit_votes
    INNER JOIN _reason_ids ON item_id = id
    {% endif %}
    {% elif of == "items" %}
    SELECT user_id, id, strength FROM _voters
    WHERE strength IS NOT NULL
    {% else %}
    SELECT user_id, neighbour_id, strength * weight AS strength FROM _voters
    INNER JOIN _links USING (id)
    {% endif %}
),

-- ...and from the reason to an item.
_reason_items AS (
    {% if voting.fills %}
    SELECT first_number + link_set AS reason, item_id, weight * rise AS weight
    FROM (
        SELECT id, 0 AS link_set, neighbour_id, weight FROM _links
        {% if blends %}
        UNION ALL
        SELECT id, link_set, neighbour_id, score FROM _further
        {% endif %}
        {% if has_habits %}
        UNION ALL
        SELECT item_id, 4, item_id, 1 FROM _items
        {% endif %}
    ) AS every_set
    INNER JOIN _reason_ids USING (id)
    INNER JOIN _eligible ON neighbour_id = item_id
    {% elif of == "items" %}
    SELECT id, neighbour_id AS item_id, weight FROM _links
    WHERE true{{ allowed("neighbour_id", among, exclude) }}
    {% else %}
    SELECT id, rater AS item_id, CAST(1 AS DOUBLE) AS weight FROM _ratings
    WHERE {{ likes("rating") }}{{ allowed("rater", among, exclude) }}
    {% endif %}
),

_seen_items AS (
    SELECT {{ user_key }}, {{ item_key }}, rating FROM _events
    {{ "WHERE false" if repeats }}
    {% if exclude_pairs %}
    UNION ALL
    SELECT user_id, item_id, 1 FROM _excluded_pairs
    WHERE user_id IN (SELECT {{ user_key }} FROM _visits) AND item_id IN (SELECT item_id FROM _reason_items)
    {% endif %}
),

_bonuses AS (
    SELECT item_id, bonus{{ trace() }} AS bonus FROM _items
),

_item_boosts AS (
    SELECT item_id, CAST(factor AS DOUBLE) AS factor FROM _boosts
    WHERE item_id IN (SELECT item_id FROM _reason_items)
),

_item_families AS (
    SELECT item_id, dense_rank() OVER (ORDER BY family ASC) - 1 AS family_number FROM _families
    WHERE family IS NOT NULL AND item_id IN (SELECT item_id FROM _reason_items)
),

-- What may fill a list, in order: items by their popularity, then allowed ones that nobody has had.
_fillers AS (
    SELECT
        item_id,
        score,
        row_number() OVER (
            ORDER BY {{ tied("score") ~ " DESC, " if boost }}rank ASC, {{ ascending("item_id", "items") }}
        ) AS place
    FROM (
        SELECT item_id, {{ "(bonus" ~ trace() ~ ")" if voting.fills else "score" }}{{ " * coalesce(factor, 1)" if boost }} AS score, rank
        FROM _items
        {{ "LEFT JOIN " ~ ref("boosts") ~ " USING (item_id)" if boost }}
        {% if catalogue %}
        UNION
        SELECT item_id, 0, 2147483647 FROM _catalogue
        WHERE item_id NOT IN (SELECT item_id FROM _items)
        {% endif %}
    ) AS items
    {{ eligible() }}
),

-- How many of its own family come before each, and how many families have begun by then.
_fillers_by_family AS (
    SELECT *, sum(CASE WHEN ahead = 0 THEN 1 ELSE 0 END) OVER (ORDER BY place ASC) AS begun
    FROM (
        SELECT item_id, score, place, max(CASE WHEN family IS NULL THEN 0 ELSE turn - 1 END) AS ahead
        FROM (
            SELECT *, rank() OVER (PARTITION BY family ORDER BY place ASC) AS turn
            FROM _fillers
            LEFT JOIN _families USING (item_id)
        ) AS ranked
        GROUP BY item_id, score, place
    ) AS members
),

-- For each user, at least n of the most popular items that they may be offered.
_popular_lists AS (
    SELECT audience.user_id, fillers.item_id, fillers.score, fillers.place
    FROM (
        SELECT {{ user_key }} AS user_id, {{ 0 if repeats else "count(*)" }} AS owned FROM _visits
        GROUP BY {{ user_key }}
    ) AS audience
    {% set barred = "audience.owned" ~ (" + coalesce(exclusions.pairs, 0)" if exclude_pairs else "") %}
    {% if exclude_pairs %}
    LEFT JOIN (
        SELECT user_id, count(*) AS pairs FROM _excluded_pairs
        GROUP BY user_id
    ) AS exclusions ON audience.user_id = exclusions.user_id
    {% endif %}
    {% if families %}
    INNER JOIN _fillers_by_family AS fillers ON fillers.begun <= {{ barred }} + {{ limit }} AND fillers.ahead <= {{ barred }}
    {% else %}
    {% if voting.fills %}
    -- A list that the votes have filled has no room for anything below its last.
    LEFT JOIN (
        SELECT user_id, score * (1 - 1e-9) AS bar FROM _voted_lists
        WHERE rank = {{ limit }}
    ) AS filled ON audience.user_id = filled.user_id
    {% endif %}
    INNER JOIN _fillers AS fillers ON fillers.place <= {{ barred }} + {{ limit }}{{ " AND fillers.score >= coalesce(filled.bar, 0)" if voting.fills }}
    {% endif %}
    {{ unseen("audience.user_id", "fillers.item_id") }}
),

-- Popular items compete with the voted ones, and fill whatever room is left.
_all_offers AS (
    SELECT user_id, item_id, score, 0 AS place, because_1, because_2, because_3
    FROM _voted_lists
    UNION ALL
    SELECT user_id, item_id, score, place, NULL, NULL, NULL
    FROM _popular_lists AS popular
    WHERE NOT EXISTS (
        SELECT 1 FROM _voted_lists AS voted
        WHERE voted.user_id = popular.user_id AND voted.item_id = popular.item_id
    )
),

_varied_offers AS (
    {{ one_per_family(ref("all_offers"), "because_1, because_2, because_3") if families else "SELECT * FROM " ~ ref("all_offers") }}
),

_full_lists AS (
    {% if voting.fills %}
    SELECT *, CAST(row_number() OVER (PARTITION BY user_id ORDER BY {{ list_order() }}) AS INTEGER) AS rank
    FROM _varied_offers
    {% else %}
    SELECT * FROM _voted_lists
    {% endif %}
)

SELECT user_id, item_id, score, rank, because_1, because_2, because_3
FROM _full_lists
WHERE rank <= {{ limit }}
ORDER BY user_id ASC, rank ASC
