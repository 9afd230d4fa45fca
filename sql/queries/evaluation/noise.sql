-- The standard error of each row's mean, and of its gap from the best row's. The user is the unit
-- of chance, since one user's ratings and rounds go together.
WITH totals AS (
    SELECT entrant, user_id, sum({{ amount }}) AS amount, sum({{ weight }}) AS weight
    FROM results
    WHERE {{ amount }} IS NOT NULL
    GROUP BY entrant, user_id
),

pulls AS (
    SELECT
        entrant,
        user_id,
        sum(amount) OVER everyone / sum(weight) OVER everyone AS mean,
        (amount - mean * weight) / sum(weight) OVER everyone AS pull
    FROM totals
    WINDOW everyone AS (PARTITION BY entrant)
),

best AS (
    SELECT * FROM pulls
    WHERE entrant = (SELECT first(entrant ORDER BY {{ tied("mean") }} {{ order }}, entrant ASC) FROM pulls)
)

SELECT
    pulls.entrant,
    count(*) AS users,
    sqrt(count(*) * var_samp(pulls.pull)) AS error,
    any_value(pulls.entrant = best.entrant) AS is_best,
    any_value(abs(pulls.mean - best.mean)) AS gap,
    sqrt(count(*) * var_samp(pulls.pull - best.pull)) AS error_of_gap
FROM pulls
INNER JOIN best USING (user_id)
GROUP BY pulls.entrant
