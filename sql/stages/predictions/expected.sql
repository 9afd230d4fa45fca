{# What a method expects of the pairs in `rows` before it hears from neighbours: a centre, and a
   unit to measure departures from it. An id with no ratings has no bias. #}
{% set baseline = "scale.mean + coalesce(user_bias, 0) + coalesce(item_bias, 0)" %}
SELECT
    id,
    rater,
    {{ baseline ~ " AS baseline" if rows == "requests" else "rating" }},
    {{ {"weighted_mean": "0", "baseline": baseline}.get(method.name, "habits.mean") }} AS centre,
    {{ "spread" if method.name == "z_score" else "1" }} AS unit
FROM {{ ref(rows) }}
{% if method.name == "mean_centred" %}
LEFT JOIN _means AS habits USING (id)
{% elif method.name == "z_score" %}
LEFT JOIN _habits AS habits USING (id)
{% endif %}
{% if method.name == "baseline" or rows == "requests" %}
LEFT JOIN _item_biases USING ({{ item_key }})
LEFT JOIN _user_biases USING ({{ user_key }})
CROSS JOIN _scale AS scale
{% endif %}
