-- Each pair that has an event in the test, as it stood afterwards.
WITH tested AS (
    SELECT id, rater, arg_min(rating, later) AS rating FROM divided
    WHERE part = 'test'
    GROUP BY id, rater
),

trained AS (
    SELECT id, rater, arg_min(rating, later) AS rating FROM divided
    SEMI JOIN tested USING (id, rater)
    WHERE part = 'training'
    GROUP BY id, rater
)

SELECT
    id AS user_id,
    rater AS item_id,
    tested.rating,
    trained.id IS NOT NULL AS is_repeat,
    id NOT IN (SELECT id FROM divided WHERE part IN ('training', 'given')) AS is_new_user,
    rater NOT IN (SELECT rater FROM divided WHERE part = 'training') AS is_new_item
FROM tested
LEFT JOIN trained USING (id, rater)
{% if kind == "weights" %}
-- A return is no purchase.
WHERE coalesce(tested.rating > 0 AND tested.rating >= coalesce(trained.rating, 0), true)
{% endif %}
