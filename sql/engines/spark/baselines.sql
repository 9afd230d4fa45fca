-- Spark's own steps of baselines.sql.
WITH

-- Spark writes out each use of a CTE, so the rounds are one chain of windows and not twenty joins.
_running_biases AS (
    SELECT
        id,
        rater,
        deviation,
        item_bias,
        sum(deviation - item_bias) OVER by_user / (count(*) OVER by_user + {{ penalties["user"] }}) AS user_bias
    FROM (
        SELECT
            id,
            rater,
            deviation,
            sum(deviation{{ " - user_bias" if turn > 1 }}) OVER by_item / (count(*) OVER by_item + {{ penalties["item"] }}) AS item_bias
        FROM {{ ref("running_biases", turn - 1) if turn > 1 else ref("deviations") }}
        WINDOW by_item AS (PARTITION BY {{ item_key }})
    ) AS half_way
    WINDOW by_user AS (PARTITION BY {{ user_key }})
),

_item_biases AS (
    SELECT {{ item_key }}, max(item_bias) AS item_bias
    FROM _running_biases
    GROUP BY {{ item_key }}
),

_user_biases AS (
    SELECT {{ user_key }}, max(user_bias) AS user_bias
    FROM _running_biases
    GROUP BY {{ user_key }}
)
