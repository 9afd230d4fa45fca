-- Ways to divide the timeline into training and test rows. For DuckDB alone.
WITH

-- The times by which these shares of the pairs, or of the baskets, had begun.
_cuts AS (
    SELECT unnest(quantile_disc(began, {{ shares }}))
    FROM (SELECT min(coalesce(rated_at, '-infinity')) AS began FROM timeline GROUP BY {{ key }})
    WHERE isfinite(began)
),

-- How many users there are, and how many of them began pairs on both sides of the cut.
_spanning AS (
    SELECT count(*) AS users, count(*) FILTER (spans) AS spanning
    FROM (
        SELECT min(began) <= {{ cut | literal }} AND max(began) > {{ cut | literal }} AS spans
        FROM (SELECT id, min(coalesce(rated_at, '-infinity')) AS began FROM timeline GROUP BY id, rater)
        GROUP BY id
    )
),

-- A pair is held out whole, with all of its times.
_kfold AS (
    SELECT *, CASE WHEN draw % {{ folds }} = {{ fold }} THEN 'test' ELSE 'training' END AS part
    FROM timeline
),

-- Some items are held out whole, as if they had just been added to the catalogue.
_items AS (
    SELECT *, CASE WHEN rater IN ({{ new }}) THEN 'test' ELSE 'training' END AS part
    FROM timeline
),

-- The past is for training, and the period after it is the test.
_time AS (
    SELECT
        *,
        CASE
            WHEN rated_at IS NULL OR rated_at <= {{ cut }} THEN 'training'
            WHEN rated_at <= {{ until }} THEN 'test'
        END AS part
    FROM timeline
),

-- The times at which each user had something{{ " new" if not repeats }}.
_moments AS (
    SELECT id, min(coalesce(rated_at, '-infinity')) AS moment
    FROM timeline
    GROUP BY id, rater{{ ", rated_at" if repeats }}
),

_spans AS (
    SELECT id, min(moment) AS first_at, max(moment) AS last_at FROM _moments
    GROUP BY id
),

-- The test is the last of a user's moments, unless it is also their first.
_latest AS (
    SELECT
        timeline.*,
        CASE
            WHEN first_at = last_at OR rated_at IS NULL OR rated_at < last_at THEN 'training'
            WHEN rated_at = last_at THEN 'test'
        END AS part
    FROM timeline
    INNER JOIN _spans USING (id)
),

-- The baskets that began in the period after the cut or, with no times, a random share.
_held_baskets AS (
    SELECT id FROM timeline
    GROUP BY id
    {% if cut %}
    HAVING min(coalesce(rated_at, '-infinity')) > {{ cut }} AND min(rated_at) <= {{ until }}
    {% else %}
    QUALIFY row_number() OVER (ORDER BY any_value(user_draw) ASC) <= ceil({{ share }} * count(*) OVER ())
    {% endif %}
),

-- Whole baskets are held out. One item of each is the test, and the rest are given as the question.
_basket AS (
    SELECT *, 'training' AS part FROM timeline
    WHERE id NOT IN (SELECT id FROM _held_baskets){{ " AND coalesce(rated_at <= " ~ cut ~ ", true)" if cut }}
    UNION ALL
    SELECT
        *,
        CASE
            WHEN count(*) OVER basket = 1 THEN 'alone'
            WHEN draw = min(draw) OVER basket THEN 'test'
            ELSE 'given'
        END AS part
    FROM timeline
    WHERE id IN (SELECT id FROM _held_baskets) AND later = 0{{ " AND rating > 0" if kind == "weights" }}
    WINDOW basket AS (PARTITION BY id)
),

-- Each pair of the caller's test rows, with its first time. Of a weight, only the sign matters.
_own_test AS (
    SELECT user_id, item_id, began, {{ "NULL" if kind == "weights" else "rating" }}, 0
    FROM ({{ merged }})
    INNER JOIN (
        SELECT user_id, item_id, min(coalesce(rated_at, '-infinity')) AS began FROM staged
        GROUP BY user_id, item_id
    ) USING (user_id, item_id)
    {% if kind == "weights" %}
    WHERE coalesce(rating > 0, true)
    {% endif %}
),

-- The caller's test rows. Of their pairs, training keeps only what is known to have come earlier.
_own AS (
    SELECT timeline.*, 'training' AS part
    FROM timeline
    LEFT JOIN own_test USING (id, rater)
    WHERE own_test.id IS NULL OR timeline.rated_at < own_test.rated_at
    UNION ALL
    SELECT *, 'test' AS part FROM own_test
),

-- The states to train on. A return is folded into the sale before it, so that it is no new sale.
_training AS (
    SELECT id, rater, taken_at AS rated_at, rating FROM _dated_states
    QUALIFY later = min(later) OVER (PARTITION BY id, rater, taken_at)
),

-- The events of other kinds to train on: none that came with or after what is being tested.
_known AS (
    SELECT * FROM {{ evidence }} AS other
    WHERE
        {% if cut %}
        coalesce(other.rated_at <= TIMESTAMP '{{ cut }}', TRUE) AND
        {% endif %}
        NOT EXISTS (
            SELECT 1 FROM divided AS held
            WHERE
                held.part = 'test'
                {% if split == "items" %}
                AND held.rater = other.rater
                {% elif split == "basket" %}
                AND held.id = other.id
                {% elif timed %}
                AND held.id = other.id{{ " AND held.rater = other.rater" if split == "kfold" }}
                AND held.rated_at <= other.rated_at AND CAST(held.rated_at AS TEXT) <> '-infinity'
                {% else %}
                AND FALSE
                {% endif %}
        )
),

-- Each pair that has an event in the test, as it stood afterwards.
_tested AS (
    SELECT id, rater, arg_min(rating, later) AS rating FROM divided
    WHERE part = 'test'
    GROUP BY id, rater
),

-- Those pairs as they stood before.
_trained AS (
    SELECT id, rater, arg_min(rating, later) AS rating FROM divided
    SEMI JOIN _tested USING (id, rater)
    WHERE part = 'training'
    GROUP BY id, rater
),

-- The test's pairs, and what training knows of each.
_held_out AS (
    SELECT
        id AS user_id,
        rater AS item_id,
        tested.rating,
        trained.id IS NOT NULL AS is_repeat,
        id NOT IN (SELECT id FROM divided WHERE part IN ('training', 'given')) AS is_new_user,
        rater NOT IN (SELECT rater FROM divided WHERE part = 'training') AS is_new_item
    FROM _tested AS tested
    LEFT JOIN _trained AS trained USING (id, rater)
    {% if kind == "weights" %}
    -- A return is no purchase.
    WHERE coalesce(tested.rating > 0 AND tested.rating >= coalesce(trained.rating, 0), TRUE)
    {% endif %}
),

-- How much a round measures, in the order of `Round`'s fields.
_extent AS (
    SELECT
        count(*) AS pairs,
        count(DISTINCT user_id) FILTER (NOT is_new_user) AS users,
        count(DISTINCT user_id) FILTER (is_new_user) AS new_users,
        count(*) FILTER (is_new_item AND NOT is_new_user) AS new_items,
        count(*) FILTER (is_new_item OR is_new_user) AS unseen,
        (SELECT count(*) FROM held_out) - count(*) AS repeats,
        (SELECT count(*) FROM divided WHERE part = 'alone') AS alone
    FROM test
)
