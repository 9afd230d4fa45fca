{% set lowest, highest = method.scale or ("lowest", "highest") %}
-- With no neighbours to ask, a prediction is the baseline. Either way it stays on the scale.
SELECT
    {{ user_key }} AS user_id,
    {{ item_key }} AS item_id,
    least(greatest(
        coalesce(centre + unit * (weighted / nullif(weight + {{ method.prior }}, 0)), baseline), {{ lowest }}
    ), {{ highest }}) AS rating,
    coalesce(support, 0) AS support
FROM _expected_requests
LEFT JOIN _opinions USING (id, rater)
CROSS JOIN _scale
