-- Whole baskets are held out. One item of each is the test, and the rest are given as the question.
WITH held AS (
    SELECT id FROM timeline
    GROUP BY id
    {% if cut %}
    HAVING min(coalesce(rated_at, '-infinity')) > {{ cut }} AND min(rated_at) <= {{ until }}
    {% else %}
    QUALIFY row_number() OVER (ORDER BY any_value(user_draw) ASC) <= ceil({{ share }} * count(*) OVER ())
    {% endif %}
),

contents AS (
    SELECT * FROM timeline
    WHERE id IN (SELECT id FROM held) AND later = 0{{ " AND rating > 0" if kind == "weights" }}
)

SELECT *, 'training' AS part FROM timeline
WHERE id NOT IN (SELECT id FROM held){{ " AND coalesce(rated_at <= " ~ cut ~ ", true)" if cut }}
UNION ALL
SELECT
    *,
    CASE
        WHEN count(*) OVER basket = 1 THEN 'alone'
        WHEN draw = min(draw) OVER basket THEN 'test'
        ELSE 'given'
    END AS part
FROM contents
WINDOW basket AS (PARTITION BY id)
