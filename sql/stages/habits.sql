{# Each entity's mean and spread. One that never varies takes the spread of all the ratings. #}
{% set ratings = ref("ratings") %}
{% if method == "z_score" %}
SELECT
    id,
    mean,
    CASE
        WHEN min(rating) < max(rating) THEN sqrt(avg((rating - mean) * (rating - mean)))
        ELSE (
            SELECT coalesce(nullif(sqrt(avg((rating - mean) * (rating - mean))), 0), 1)
            FROM {{ ratings }} CROSS JOIN {{ ref("scale") }}
        )
    END AS spread
FROM {{ ratings }}
INNER JOIN (SELECT id, avg(rating) AS mean FROM {{ ratings }} GROUP BY id) AS means USING (id)
GROUP BY id, mean
{% else %}
SELECT
    id,
    avg(rating) AS mean
FROM {{ ratings }}
GROUP BY id
{% endif %}
