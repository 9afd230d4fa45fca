-- Spark writes out each use of a CTE, so the rounds are one chain of windows and not twenty joins.
SELECT
    id,
    rater,
    deviation,
    item_bias,
    sum(deviation - item_bias) OVER by_user / (count(*) OVER by_user + {{ formula.penalties["user"] }}) AS user_bias
FROM (
    SELECT
        id,
        rater,
        deviation,
        sum(deviation{{ " - user_bias" if turn > 1 }}) OVER by_item / (count(*) OVER by_item + {{ formula.penalties["item"] }}) AS item_bias
    FROM {{ ref("running_biases", turn - 1) if turn > 1 else ref("deviations") }}
    WINDOW by_item AS (PARTITION BY {{ item_key }})
) AS half_way
WINDOW by_user AS (PARTITION BY {{ user_key }})
