SELECT {{ user_key }}, max(user_bias) AS user_bias
FROM _running_biases
GROUP BY {{ user_key }}
