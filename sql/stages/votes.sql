{# Each reason to recommend an item: an item that the user likes, or a similar user who likes it. #}
{% if of == "items" %}
{% set owned = ref("owned") %}
SELECT
    owned.user_id,
    link.neighbour_id AS item_id,
    link.id AS reason,
    link.weight AS vote
FROM {{ owned }} AS owned
INNER JOIN {{ ref("weights") }} AS link ON owned.item_id = link.id
{% else %}
SELECT
    link.id AS user_id,
    theirs.rater AS item_id,
    link.neighbour_id AS reason,
    link.weight AS vote
FROM {{ ref("weights") }} AS link
INNER JOIN {{ ref("ratings", scope="neighbour" if users else none) }} AS theirs
    ON link.neighbour_id = theirs.id{{ likes("theirs.rating", ref) }}
{% endif %}
