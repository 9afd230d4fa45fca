{# The list to beat: for each user, the items with most ratings that they do not have. #}
SELECT
    users.id AS user_id,
    items.rater AS item_id,
    row_number() OVER (PARTITION BY users.id ORDER BY items.place) AS rank
FROM (
    SELECT id, count(*) AS owned FROM {{ ref("source") }}
    WHERE id IN (SELECT user_id FROM test)
    GROUP BY id
) AS users
INNER JOIN (
    SELECT rater, row_number() OVER (ORDER BY count(*) DESC, rater) AS place
    FROM {{ ref("source") }}
    GROUP BY rater
) AS items ON items.place <= users.owned + {{ n }}
ANTI JOIN {{ ref("source") }} AS seen ON users.id = seen.id AND items.rater = seen.rater
QUALIFY rank <= {{ n }}
