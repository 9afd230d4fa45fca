-- Each user's and each item's bias, for metrics and predictions that start from a baseline.
WITH

_all_ratings AS (
    SELECT
        CAST(count(*) AS DOUBLE) AS global_count,
        {{ exact_total("count(*)", "sum(rating)", "min(rating)", "max(rating)") }} AS global_total,
        {{ noise("count(*)", "min(rating)", "max(rating)") }} AS global_noise
    FROM _ratings
),

-- Each rating less the global mean, which is what the biases have to explain.
_deviations AS (
    SELECT
        id,
        rater,
        {{ rating_minus_mean("global") | indent }} AS deviation
    FROM _ratings
    CROSS JOIN _all_ratings
),

-- Round {{ turn }} of alternating least squares, from 0 and items first, as Surprise does.
_item_biases AS (
    SELECT
        {{ item_key }},
        sum(deviation{{ " - user_bias" if turn > 1 }}) / (count(*) + {{ penalties["item"] }}) AS item_bias
    FROM _deviations
    {% if turn > 1 %}
    INNER JOIN {{ ref("user_biases", turn - 1) }} USING ({{ user_key }})
    {% endif %}
    GROUP BY {{ item_key }}
),

_user_biases AS (
    SELECT
        {{ user_key }},
        sum(deviation - item_bias) / (count(*) + {{ penalties["user"] }}) AS user_bias
    FROM _deviations
    INNER JOIN {{ ref("item_biases", turn) }} USING ({{ item_key }})
    GROUP BY {{ user_key }}
)
