{# What a neighbour's vote is worth in a ranked list. Shared out, each list has the same say. #}
{% set weight = "score" if tuning.power == 1 else "power(score, " ~ tuning.power ~ ")" %}
SELECT
    id,
    neighbour_id,
    {{ weight }}{{ " / sum(" ~ weight ~ ") OVER (PARTITION BY id)" if tuning.shares }} AS weight
FROM {{ ref("links") }}
