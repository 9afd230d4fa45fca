-- A list is one sum: what the visitor has, each with a strength, joined to the links.
-- The visitor is a user, a basket, both or nobody. With `users`, each of them has a sum.
WITH

/* 1. The model. A stored table holds its settings, its items and its neighbours. */

-- What a list needs besides the links and the items. A stored table keeps this row beside it.
_settings AS (
    SELECT
        5 AS format,
        {% for name, number in voting.settings %}
        CAST({{ number | literal }} AS DOUBLE) AS {{ name }},
        {% endfor %}
        CAST({{ liked | literal }} AS DOUBLE) AS liked
),

_items AS (
    SELECT * FROM _popularity
),

-- What each neighbour's vote is worth. A score below 5e-13 ties with 0, and gets none.
_links AS NOT MATERIALIZED (
    SELECT id, neighbour_id, {{ {1: "score", 2: "score * score"}[voting.power] }} AS weight
    FROM _neighbours
    WHERE score >= 5e-13
),

/* 2. What the visitor has. */

_basket (item_id, strength) AS NOT MATERIALIZED (
    {{ basket }}
),

-- The user's own rows.
_events AS {{ "NOT MATERIALIZED " if users }}(
    SELECT * FROM _source
    WHERE {{ user_key }} {{ whose }}
),

-- Merging repeats is slow, and links that are already made need few of the ratings.
_needed AS {{ "NOT MATERIALIZED " if not has_links }}(
    {% if user and has_links and of == "items" %}
    SELECT * FROM _events
    {% elif user and has_links and not source.unique %}
    SELECT * FROM _source
    WHERE id IN (SELECT neighbour_id FROM _links WHERE id {{ whose }})
    {% else %}
    SELECT * FROM _source
    {% endif %}
),

-- The items that the user likes, each with its strength. A disliked one promotes nothing.
_history AS (
    SELECT
        {{ "rater AS user_id," if users }}
        id,
        {{ amount() }}
        {% if voting.settings and source.time %}
        -- A recent item has more say.
        * coalesce(memory / (memory - 1 + rank() OVER (
            {{ "PARTITION BY rater " if users }}ORDER BY rated_at DESC NULLS LAST
        )), 1)
        {% endif %}
        AS strength
    FROM _ratings
    {% if voting.settings and (source.time or source.kind != "pairs") %}
    CROSS JOIN _settings
    {% endif %}
    WHERE rater {{ whose }}{{ " AND " ~ likes("rating") if source.kind == "ratings" }}
),

-- What the visitor has. Where the links are between users, that is only themselves.
_owned AS (
    {% if of == "users" %}
    SELECT DISTINCT id AS user_id, id, CAST(1 AS DOUBLE) AS strength FROM _links
    WHERE id {{ whose }}
    {% elif basket %}
    SELECT DISTINCT item_id AS id, CAST(strength AS DOUBLE) AS strength{{ ", strength AS in_basket" if balances }}
    FROM _basket
    WHERE strength > 0
    {% if user %}
    UNION ALL
    SELECT id, strength{{ ", 0" if balances }} FROM _history
    WHERE id NOT IN (SELECT item_id FROM _basket WHERE item_id IS NOT NULL)
    {% endif %}
    {% else %}
    SELECT * FROM _history
    {% endif %}
),

-- A strength is shared out among its links, so that each list of them counts the same.
_voters AS MATERIALIZED (
    {% if voting.shares %}
    SELECT
        {{ each_user }}id,
        {{ "in_basket," if balances }}
        strength / (SELECT sum(weight) FROM _links AS link WHERE link.id = voter.id) AS strength
    FROM _owned AS voter
    {% else %}
    SELECT * FROM _owned
    {% endif %}
),

/* 3. The votes. */

_votes AS (
    {% if of == "items" %}
    -- Each owned item votes for its neighbours.
    SELECT
        {{ each_user }}link.neighbour_id AS item_id,
        link.id AS reason,
        {{ "voter.kind," if blends }}
        {{ "voter.in_basket," if balances }}
        voter.strength * link.weight AS vote
    FROM _voters AS voter
    INNER JOIN _links AS link ON voter.id = link.id
    {% if blends %}
    WHERE voter.link_set = 0
    UNION ALL
    SELECT * FROM _further_votes
    {% endif %}
    {% if has_habits %}
    UNION ALL
    SELECT {{ each_user }}item_id, item_id AS reason, {{ "'had', " if blends }}{{ "0, " if balances }}vote FROM _habit_votes
    {% endif %}
    {% else %}
    -- Each similar user votes for the items that they like.
    SELECT
        {{ each_user }}theirs.rater AS item_id,
        link.neighbour_id AS reason,
        voter.strength * link.weight AS vote
    FROM _voters AS voter
    INNER JOIN _links AS link ON voter.id = link.id
    INNER JOIN _ratings AS theirs ON link.neighbour_id = theirs.id
    WHERE {{ likes("theirs.rating") }}
    {% endif %}
),

-- A history would drown a basket, so its best score is held to a third of the basket's best link.
_balance AS MATERIALIZED (
    SELECT
        CASE
            WHEN best_link IS NULL THEN 1
            WHEN best_score IS NULL THEN 0
            ELSE least(1, best_link / 3 / best_score)
        END AS say
    FROM (SELECT max(vote / in_basket) AS best_link FROM _votes WHERE in_basket > 0) AS basket
    CROSS JOIN (
        {% if voting.fills %}
        SELECT max(greatest(votes * rise + bonus, (SELECT bonus FROM _items WHERE rank = 1))) AS best_score
        {% else %}
        SELECT max(votes) AS best_score
        {% endif %}
        FROM (SELECT item_id, sum(vote) AS votes FROM _votes WHERE in_basket = 0 GROUP BY item_id) AS totals
        {{ "INNER JOIN " ~ ref("items") ~ " USING (item_id)" if voting.fills }}
    ) AS history
),

-- The basket's votes count in full.
_balanced_votes AS (
    {% if balances %}
    SELECT
        item_id,
        reason,
        {{ "kind," if blends }}
        CASE WHEN in_basket > 0 THEN vote ELSE vote{{ " * rise" if voting.fills }} * say END AS vote
    FROM _balance
    CROSS JOIN _votes
    {{ "INNER JOIN " ~ ref("items") ~ " USING (item_id)" if voting.fills }}
    {% else %}
    SELECT * FROM _votes
    {% endif %}
),

/* 4. A score for each item that may be listed. */

-- What is not to be offered again.
_seen AS (
    {% if user %}
    SELECT {{ item_key }} AS item_id FROM _events{{ " WHERE NOT " ~ may_repeat if may_repeat }}
    {% endif %}
    {{ "UNION ALL" if user and basket }}
    {% if basket %}
    SELECT item_id FROM _basket WHERE item_id IS NOT NULL{{ " AND NOT " ~ may_repeat if may_repeat }}
    {% endif %}
),

-- The items that may be listed.
_eligible AS NOT MATERIALIZED (
    SELECT * FROM _items
    {{ eligible() }}
),

_factors (item_id, factor) AS (
    {{ boost }}
),

-- Each item's greatest factor. One below 0 counts as 0, and NULL, NaN and infinity as none.
_boosts AS MATERIALIZED (
    SELECT item_id, greatest(max(factor), 0) AS factor FROM _factors
    WHERE item_id IS NOT NULL AND factor <= 1e100
    GROUP BY item_id
),

-- Enough of the most popular to fill the list.
_most_popular AS (
    SELECT item_id, score, 'popular' AS basis, rank AS place
    FROM _eligible
    {% if boost and reach %}
    WHERE item_id NOT IN (SELECT item_id FROM _boosts){{ " AND score > 0" if not voting.fills }}
    {% elif not voting.fills %}
    WHERE score > 0
    {% endif %}
    {% if reach %}
    ORDER BY rank ASC
    LIMIT {{ reach }}
    {% endif %}
),

-- A boost can lift any item among those.
_popular AS (
    {% if boost and reach %}
    SELECT item_id, score, 'popular' AS basis, rank AS place FROM _eligible
    WHERE item_id IN (SELECT item_id FROM _boosts){{ " AND score > 0" if not voting.fills }}
    UNION ALL
    {% endif %}
    SELECT * FROM _most_popular
),

-- The sum.
_totals AS (
    SELECT {{ each_user }}item_id, sum(vote) AS votes
    {% if voting.fills and not users and (user or not hopeful) %}
    FROM (
        SELECT item_id, vote FROM _balanced_votes
        UNION ALL
        SELECT item_id, 0 FROM _popular
    ) AS candidates
    {% else %}
    FROM _balanced_votes
    {% endif %}
    GROUP BY {{ each_user }}item_id
),

-- Whatever shows that the visitor is no stranger.
_known AS (
    {% if user %}
    SELECT 1 AS known FROM _events
    {% endif %}
    {{ "UNION ALL" if user and basket }}
    {% if basket and "items" in tables %}
    SELECT 1 AS known FROM _items WHERE item_id IN (SELECT item_id FROM _basket)
    {% elif basket %}
    SELECT 1 AS known FROM _source WHERE id IN (SELECT item_id FROM _basket)
    {% endif %}
),

_merits AS (
    {% if not (whose or basket) %}
    SELECT * FROM _popular
    {% elif voting.fills %}
    SELECT
        {{ each_user }}item_id,
        {{ merit("votes") }} AS score,
        CASE WHEN votes > 0 THEN 'neighbours' ELSE 'popular' END AS basis,
        CASE WHEN votes > 0 THEN 0 ELSE rank END AS place
    FROM _totals
    INNER JOIN _eligible USING (item_id)
    {% else %}
    SELECT * FROM (
        SELECT {{ each_user }}item_id, votes AS score, 'neighbours' AS basis, 0 AS place
        FROM _totals
        {% if greets %}
        UNION ALL
        -- A stranger gets what most users like.
        {% if (among or exclude) and not families %}
        SELECT * FROM _popular
        {% else %}
        SELECT item_id, score, 'popular' AS basis, rank AS place FROM _items
        {% endif %}
        WHERE score > 0 AND NOT EXISTS (SELECT 1 FROM _known)
        {% endif %}
    ) AS offers
    {{ eligible() }}
    {% endif %}
),

_scored AS (
    {% if boost %}
    SELECT {{ each_user }}item_id, score * coalesce(factor, 1) AS score, basis, place
    FROM _merits
    LEFT JOIN _boosts USING (item_id)
    {% else %}
    SELECT * FROM _merits
    {% endif %}
),

/* 5. One item of each family, and more items for a list that is short. */

_families (item_id, family) AS NOT MATERIALIZED (
    {{ families }}
),

_shortlist AS (
    SELECT * FROM _scored
    {% if reach %}
    ORDER BY {{ list_order() }}
    LIMIT {{ reach }}
    {% endif %}
),

-- Most lists need nothing more.
_first_choice AS {{ "MATERIALIZED " if families }}(
    {% if families %}
    {{ one_per_family(ref("shortlist")) }}
    {% else %}
    SELECT * FROM _scored
    {% endif %}
),

-- One row if the list is short, and only then is the whole catalogue read.
_short AS MATERIALIZED (
    SELECT found FROM (SELECT count(*) AS found FROM {{ ref("first_choice" if families else "popular") }}) AS tally
    {% if limit %}
    WHERE found < {{ limit }}
    {% endif %}
),

_catalogue (item_id) AS (
    {{ catalogue }}
),

_offers AS (
    {% if families %}
    SELECT item_id, score, basis, place FROM _short CROSS JOIN _scored
    {% else %}
    SELECT * FROM _scored
    {% endif %}
    {% if families and (voting.fills or not (user or basket)) %}
    UNION ALL
    SELECT item_id, {{ merit("0") }}, 'popular', rank FROM _short CROSS JOIN _eligible
    WHERE item_id NOT IN (SELECT item_id FROM _scored){{ " AND score > 0" if not voting.fills }}
    {% endif %}
    {% if lists_new %}
    UNION ALL
    -- Allowed items that nobody has had yet come last.
    SELECT DISTINCT item_id, 0, 'new', 2147483647 FROM _short CROSS JOIN _catalogue AS allowed
    {{ eligible(among_too=false) }}
        AND item_id IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM _items AS known WHERE known.item_id = allowed.item_id)
    {% endif %}
),

_varied AS (
    {% if hopeful %}
    SELECT * FROM _first_choice
    {% elif families %}
    SELECT * FROM _first_choice WHERE NOT EXISTS (SELECT 1 FROM _short)
    UNION ALL
    {{ one_per_family(ref("offers")) }}
    {% else %}
    SELECT * FROM _offers
    {% endif %}
),

/* 6. The list. It is the last SELECT, and these steps add ranks and reasons to it. */

-- The list, for the steps that say more about it.
_listed AS (
    SELECT item_id, score, basis, place FROM _varied
    {% if limit %}
    ORDER BY {{ list_order() }}
    LIMIT {{ limit }}
    {% endif %}
),

_numbered AS (
    SELECT item_id, score, basis, CAST(row_number() OVER (ORDER BY {{ list_order() }}) AS INTEGER) AS rank
    FROM _listed
),

_listed_votes AS (
    SELECT * FROM _balanced_votes
),

-- Each listed item's row comes once for each of its reasons, the strongest first.
_with_reasons AS (
    SELECT item_id, score, basis, reason{{ ", kind" if blends }}
    FROM _listed
    LEFT JOIN _listed_votes USING (item_id)
    ORDER BY {{ list_order() }}, {{ strongest_first() }}{{ ", kind ASC" if blends }}
),

_reasoned_votes AS (
    SELECT * FROM _balanced_votes
    WHERE ({{ each_user }}item_id) IN (SELECT {{ each_user }}item_id FROM _listed)
),

-- The three reasons that did most for each listed item.
_reasons AS (
    SELECT {{ each_user }}item_id, because_1, because_2, because_3
    FROM (
        SELECT
            {{ each_user }}item_id,
            reason AS because_1,
            lead(reason, 1) OVER strongest AS because_2,
            lead(reason, 2) OVER strongest AS because_3,
            row_number() OVER strongest AS turn
        FROM _reasoned_votes
        WINDOW strongest AS (PARTITION BY {{ each_user }}item_id ORDER BY {{ strongest_first() }})
    ) AS ordered
    WHERE turn = 1
),

_page AS (
    SELECT item_id, score, basis, rank, because_1, because_2, because_3
    FROM _numbered
    LEFT JOIN _reasons USING (item_id)
    WHERE rank > {{ offset }}
    ORDER BY rank ASC
),

-- One user's rows of a table of lists.
_user_list AS (
    SELECT {{ source.user.typed(user) }} AS user_id, item_id, score, rank, because_1, because_2, because_3
    FROM _numbered
    LEFT JOIN _reasons USING (item_id)
    ORDER BY rank ASC
)

-- The best first. Scores that agree to 12 digits are tied, and 1e-300 lets a 0 have a logarithm.
SELECT item_id, score, basis FROM _varied
ORDER BY {{ list_order() }}
{% if limit %}
LIMIT {{ limit }}
{% endif %}
