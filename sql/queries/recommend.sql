{# Each user's best n, with the three reasons that did most for each. #}
{% set order = tied("vote") ~ " DESC, " ~ ascending("reason", of) %}
SELECT
    user_id,
    item_id,
    score,
    CAST(rank AS INTEGER) AS rank,
    because_1,
    because_2,
    because_3
FROM (
    SELECT
        user_id,
        item_id,
        score,
        rank,
        reason AS because_1,
        lead(reason, 1) OVER strongest AS because_2,
        lead(reason, 2) OVER strongest AS because_3,
        row_number() OVER strongest AS place
    FROM {{ ref("candidates") }}
    INNER JOIN {{ ref("votes") }} USING (user_id, item_id)
    {% if n %}
    WHERE rank <= {{ n }}
    {% endif %}
    WINDOW strongest AS (PARTITION BY user_id, item_id ORDER BY {{ order }})
) AS reasons
WHERE place = 1
ORDER BY user_id, rank
