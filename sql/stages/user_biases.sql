SELECT
    {{ user_key }},
    sum(deviation - item_bias) / (count(*) + {{ formula.penalties["user"] }}) AS user_bias
FROM _deviations
INNER JOIN {{ ref("item_biases", turn) }} USING ({{ item_key }})
GROUP BY {{ user_key }}
