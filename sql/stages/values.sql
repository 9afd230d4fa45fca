{# Each rating as the metric sees it: centred, weighted or ranked. #}
{% set inline = scope != "shared" or scopes.own != "shared" %}
{% set value = formula.value | substitute({
    "rating_minus_entity_mean": rating_minus_mean("entity"),
    "rating_minus_rater_mean": rating_minus_mean("rater"),
    "rating_minus_global_mean": rating_minus_mean("global"),
}) | portable %}
{% set select %}
SELECT
    id,
    rater,
    {{ (double(value) if "OVER" in value or formula.custom else value) | indent }} AS value
{% if dialect.name == "sqlite" and "rater" in formula.value_sides and scopes.rater and not scope %}
{# This fixes the order, so that a rater's statistics are not looked up for each rating. #}
FROM {{ ref("statistics", side="rater") }}
CROSS JOIN {{ ref("ratings") }} USING (rater)
{% else %}
FROM {{ ref("ratings", scope=scope) }}
{% if "rater" in formula.value_sides %}
INNER JOIN {{ ref("statistics", side="rater") }} USING (rater)
{% endif %}
{% endif %}
{% if "entity" in formula.value_sides %}
INNER JOIN {{ ref("statistics", side="entity") }} USING (id)
{% endif %}
{% for side in ("item", "user") if side ~ "_bias" in formula.names %}
INNER JOIN {{ ref("biases", side=side, round=BIAS_ROUNDS) }} USING ({{ key(side ~ "s") }})
{% endfor %}
{% if "global" in formula.value_sides %}
CROSS JOIN {{ ref("statistics", side="global") }}
{% endif %}
{% if formula.non_negative and source.rating %}
{# A query cannot raise an error, so with a negative rating it gives nothing. #}
WHERE NOT EXISTS (SELECT 1 FROM {{ ref("ratings") }} WHERE rating < 0)
{% endif %}
{% endset %}
{% if formula.custom and formula.value != "rating" %}
{# A rating whose value is undefined is left out. #}
SELECT * FROM (
    {{ select | trim | indent }}
) AS transformed
WHERE abs(value) < 1e150
{% else %}
{{ select }}
{% endif %}
{{ fence() if scope == "seed" }}
