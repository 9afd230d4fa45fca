-- @inline
{% if of == "items" %}
-- Each owned item votes for its neighbours.
SELECT
    {% if everyone %}
    owned.user_id,
    {% endif %}
    link.neighbour_id AS item_id,
    link.id AS reason,
    owned.strength * link.weight AS vote
FROM _owned AS owned
INNER JOIN _weights AS link ON owned.item_id = link.id
{% else %}
-- Each similar user votes for the items that they like.
SELECT
    {% if everyone %}
    link.id AS user_id,
    {% endif %}
    theirs.rater AS item_id,
    link.neighbour_id AS reason,
    link.weight AS vote
FROM _weights AS link
INNER JOIN _ratings AS theirs ON link.neighbour_id = theirs.id
WHERE {{ likes("theirs.rating") }}
{% endif %}
