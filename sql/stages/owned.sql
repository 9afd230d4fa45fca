{# What the users have, and whether they like it. A basket is a user who likes all of it. #}
{% if basket %}
SELECT DISTINCT
    0 AS user_id,
    id AS item_id
FROM {{ ref("neighbours" if stored else "source") }}
WHERE id {{ basket }}
{% else %}
SELECT
    {{ key("users") }} AS user_id,
    {{ key("items") }} AS item_id
FROM {{ ref("ratings", scope="user") }}
WHERE {{ key("users") }} {{ users or "IS NOT NULL" }}{{ likes("rating", ref) }}
{% endif %}
