-- Round {{ turn }} of alternating least squares, from 0 and items first, as Surprise does.
SELECT
    {{ item_key }},
    sum(deviation{{ " - user_bias" if turn > 1 }}) / (count(*) + {{ formula.penalties["item"] }}) AS item_bias
FROM _deviations
{% if turn > 1 %}
INNER JOIN {{ ref("user_biases", turn - 1) }} USING ({{ user_key }})
{% endif %}
GROUP BY {{ item_key }}
