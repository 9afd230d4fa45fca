-- @once
{% if tuning.shares %}
-- A say is shared out among its neighbours, so that each list of them counts the same.
SELECT
    {{ "user_id," if everyone }}
    id,
    {{ "in_basket," if balances }}
    strength / (SELECT sum(weight) FROM _weights AS link WHERE link.id = voter.id) AS strength
FROM {{ ref("owned" if of == "items" else "askers") }} AS voter
{% else %}
SELECT * FROM {{ ref("owned" if of == "items" else "askers") }}
{% endif %}
