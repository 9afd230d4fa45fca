-- The users who are most likely to want an item. Each has the score that their own list gives it, from
-- the steps of recommend.sql. Those are narrowed here to what bears on that item.
WITH

-- The items that can vote for it.
_backers AS MATERIALIZED (
    SELECT id FROM _links
    WHERE neighbour_id = {{ item }}
    {% if blends %}
    UNION
    SELECT id FROM _further WHERE neighbour_id = {{ item }}
    {% endif %}
    {% if has_habits %}
    UNION
    SELECT item_id FROM _items WHERE item_id = {{ item }}
    {% endif %}
),

-- The users who have one of those, and may be listed.
_prospects AS MATERIALIZED (
    SELECT DISTINCT {{ user_key }} AS user_id
    {% if blends and source.event %}
    FROM (
        SELECT rater, id FROM _source
        UNION ALL
        SELECT rater, id FROM _evidence
    ) AS every_kind
    {% else %}
    FROM _source
    {% endif %}
    WHERE
        {{ "id IN (SELECT id FROM " ~ ref("backers") ~ ")" if of == "items" else "true" }}{{ allowed(user_key, among_users, exclude_users) }}
        {% if not repeats %}
        AND {{ user_key }} NOT IN (
            SELECT {{ user_key }} FROM _source
            WHERE {{ item_key }} = {{ item }}{{ " AND NOT " ~ may_repeat if may_repeat }}
        )
        {% if blends and source.event %}
        AND rater NOT IN (
            SELECT rater FROM _evidence
            WHERE id = {{ item }} AND kind IN (SELECT kind FROM _signals WHERE hides = 1){{ " AND NOT " ~ may_repeat if may_repeat }}
        )
        {% endif %}
        {% endif %}
),

_events AS NOT MATERIALIZED (
    SELECT * FROM _source
    WHERE {{ user_key }} IN (SELECT user_id FROM _prospects)
),

_browsing AS NOT MATERIALIZED (
    SELECT * FROM _evidence
    WHERE rater IN (SELECT user_id FROM _prospects)
),

_needed AS NOT MATERIALIZED (
    SELECT * FROM {{ ref("events" if of == "items" and has_links else "source") }}
),

_owned AS (
    SELECT * FROM (
        {{ default() | indent }}
    ) AS owned
    WHERE user_id IN (SELECT user_id FROM _prospects){{ " AND id IN (SELECT id FROM " ~ ref("backers") ~ ")" if of == "items" }}
),

_balanced_votes AS MATERIALIZED (
    SELECT * FROM _votes
    WHERE item_id = {{ item }}
),

_listed AS (
    SELECT user_id, item_id, score FROM _scored
    ORDER BY {{ tied("score") }} DESC, {{ ascending("user_id", "users") }}
    {% if limit %}
    LIMIT {{ limit }}
    {% endif %}
)

SELECT user_id, score, because_1, because_2, because_3
FROM _listed
INNER JOIN _reasons USING (user_id, item_id)
ORDER BY {{ tied("score") }} DESC, {{ ascending("user_id", "users") }}
