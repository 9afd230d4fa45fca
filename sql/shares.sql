-- What each of Spark's tasks needs to learn its targets' weights. None of it grows with the users.
WITH

-- What each of the _numbered pairs adds to the sums, as `Cooccurrence.of` has it before scaling.
_amounts AS (
    SELECT
        voter_number AS id,
        user_number AS rater,
        power(count(*) OVER (PARTITION BY user_number), {{ -damping / 2 }}) * CASE
            {% if lesser %}
            WHEN kinds % 2 = 0 THEN {{ lesser }}
            {% endif %}
            WHEN unit = 0 THEN 1
            ELSE {{ "1" if source.kind == "pairs" else "(rating - origin) / (flat * (rating - origin) + unit)" }}
        END AS value
    FROM _numbered
    CROSS JOIN (SELECT origin, flat, unit FROM _trends LIMIT 1) AS strengths
),

-- G's lower triangle. _products is the self-join of the amounts, with each pair once.
_cells AS (
    SELECT neighbour_id AS later, id AS earlier, sum(x * y) AS total FROM _products
    GROUP BY neighbour_id, id
    UNION ALL
    SELECT id AS later, id AS earlier, sum(value * value) AS total FROM _amounts
    GROUP BY id
),

-- Each target's _nearest, with its task and how many users it has.
_candidates AS (
    SELECT near.id, near.neighbour_id, near.overlap, near.rank, counts.users, near.id % {{ tasks }} AS task
    FROM _nearest AS near
    INNER JOIN (
        SELECT voter_number, count(*) AS users FROM _numbered
        GROUP BY voter_number
    ) AS counts ON near.id = counts.voter_number
),

-- A target's regression is among itself and its candidates.
_members AS (
    SELECT id, neighbour_id AS member FROM _nearest
    UNION
    SELECT id, id AS member FROM _nearest
),

_wanted AS (
    {% if not among_all %}
    SELECT DISTINCT one.id % {{ tasks }} AS task, one.member AS later, other.member AS earlier
    FROM _members AS one
    INNER JOIN _members AS other ON one.id = other.id AND one.member >= other.member
    {% else %}
    SELECT DISTINCT 0 AS task, later, earlier FROM _cells
    {% endif %}
),

-- The sums that each task needs, scaled so that a penalty is a number of users.
_sums AS (
    SELECT wanted.task, cell.later, cell.earlier, cell.total / scale.mean_square AS score
    FROM _wanted AS wanted
    INNER JOIN _cells AS cell ON wanted.later = cell.later AND wanted.earlier = cell.earlier
    CROSS JOIN (SELECT avg(value * value) AS mean_square FROM _amounts) AS scale
)
