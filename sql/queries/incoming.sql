{# Rows for the ratings table, in the order of its key if it has one. #}
SELECT
    id AS user_id,
    rater AS item_id,
    {{ "rating" if source.rating else double("NULL") }} AS rating,
    {{ "rated_at" if source.time else "CAST(NULL AS TIMESTAMP)" }} AS rated_at
FROM {{ ref("merged") }}
{% if keyed %}
ORDER BY id, rater
{% endif %}
