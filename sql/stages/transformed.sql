-- @inline
-- Each rating as the metric sees it{{ ". " ~ formula.notes["value"] if "value" in formula.notes else "." }}
SELECT
    id,
    rater,
    {{ value() | indent }} AS value
FROM _ratings
{% if "rater" in formula.value_sides %}
INNER JOIN _rater_statistics USING (rater)
{% endif %}
{% if "entity" in formula.value_sides %}
INNER JOIN _entity_statistics USING (id)
{% endif %}
{% if "item_bias" in formula.names %}
INNER JOIN _item_biases USING ({{ item_key }})
{% endif %}
{% if "user_bias" in formula.names %}
INNER JOIN _user_biases USING ({{ user_key }})
{% endif %}
{% if "global" in formula.value_sides %}
CROSS JOIN _global_statistics
{% endif %}
{% if formula.non_negative and source.kind == "ratings" %}
-- A query cannot raise an error, so with a negative rating it gives nothing.
WHERE NOT EXISTS (SELECT 1 FROM _ratings WHERE rating < 0)
{% endif %}
