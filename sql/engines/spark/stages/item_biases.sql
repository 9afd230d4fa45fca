SELECT {{ item_key }}, max(item_bias) AS item_bias
FROM _running_biases
GROUP BY {{ item_key }}
