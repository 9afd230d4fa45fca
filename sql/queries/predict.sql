{# With no neighbours to ask, a prediction is the baseline. Either way it stays on the scale. #}
{% set estimate = "coalesce(centre + unit * departure, baseline)" %}
{% set lowest, highest = scale or ("lowest", "highest") %}
SELECT
    {{ key("users") }} AS user_id,
    {{ key("items") }} AS item_id,
    {{ "least" | portable }}({{ "greatest" | portable }}({{ estimate }}, {{ lowest }}), {{ highest }}) AS rating,
    coalesce(support, 0) AS support
FROM {{ ref("expected", of_rows="requests") }}
LEFT JOIN {{ ref("opinions") }} USING (id, rater)
CROSS JOIN {{ ref("scale") }}
