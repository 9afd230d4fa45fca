{% if of == "items" %}
-- Each owned item votes for its neighbours.
SELECT
    {{ "voter.user_id," if everyone }}
    link.neighbour_id AS item_id,
    link.id AS reason,
    {{ "voter.in_basket," if balances }}
    voter.strength * link.weight AS vote
FROM _voters AS voter
INNER JOIN _weights AS link ON voter.id = link.id
{% else %}
-- Each similar user votes for the items that they like.
SELECT
    {{ "voter.user_id," if everyone }}
    theirs.rater AS item_id,
    link.neighbour_id AS reason,
    voter.strength * link.weight AS vote
FROM _voters AS voter
INNER JOIN _weights AS link ON voter.id = link.id
INNER JOIN _ratings AS theirs ON link.neighbour_id = theirs.id
WHERE {{ likes("theirs.rating") }}
{% endif %}
