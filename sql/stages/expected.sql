{# What a method expects of a pair before hearing from neighbours: a centre, and a unit to measure
   departures from it. An id with no ratings has no bias. #}
{% set baseline = "scale.mean + coalesce(user_bias, 0) + coalesce(item_bias, 0)" %}
{% set with_biases = of_rows == "requests" or method == "baseline" %}
SELECT
    id,
    rater,
    {{ baseline ~ " AS baseline" if of_rows == "requests" else "rating" }},
    {{ {"weighted_mean": "0", "baseline": baseline}.get(method, "habits.mean") }} AS centre,
    {{ "spread" if method == "z_score" else "1" }} AS unit
FROM {{ ref(of_rows) }}
{% if method in ("mean_centred", "z_score") %}
LEFT JOIN {{ ref("habits") }} AS habits USING (id)
{% endif %}
{% for side in ("item", "user") if with_biases %}
LEFT JOIN {{ ref("biases", side=side, round=BIAS_ROUNDS) }} USING ({{ key(side ~ "s") }})
{% endfor %}
{% if with_biases %}
CROSS JOIN {{ ref("scale") }} AS scale
{% endif %}
