-- Lists that need no model, and the measures of any lists or predictions. For DuckDB alone.
WITH

-- Age is a rank and not a duration, so that one stray date cannot set the present or the pace.
_ages AS (
    SELECT rater AS item_id, percent_rank() OVER (ORDER BY rated_at DESC NULLS LAST) AS age
    FROM _ratings
),

-- Popularity in which a pair counts half once a fiftieth of all the pairs is newer.
_trending AS (
    SELECT
        item_id,
        score,
        row_number() OVER (ORDER BY {{ tied("score") }} DESC, item_id ASC) AS rank
    FROM (SELECT item_id, sum(power(0.5, 50 * age)) AS score FROM _ages GROUP BY item_id)
),

-- The same ranking for everyone, less what each already has.
_same_lists AS (
    SELECT user_id, item_id, row_number() OVER (PARTITION BY user_id ORDER BY place ASC) AS rank
    FROM _popular_lists
    QUALIFY rank <= {{ limit }}
),

-- The top of that ranking, for users who have no training rows.
_new_users AS (
    SELECT user_id, item_id, place AS rank
    FROM (SELECT DISTINCT user_id FROM test WHERE is_new_user)
    CROSS JOIN _fillers
    WHERE place <= {{ limit }}
),

-- Each user's own items: those that they have had at the most times, then the latest.
_again AS (
    SELECT
        id AS user_id,
        rater AS item_id,
        row_number() OVER (
            PARTITION BY id ORDER BY count(*) DESC, max(rated_at) DESC NULLS LAST, rater ASC
        ) AS rank
    FROM _source
    WHERE id {{ users }}{{ allowed("rater", among, exclude) }}
    GROUP BY id, rater
    QUALIFY rank <= {{ limit }}
),

-- The caller's own lists, held to the rules that ours follow.
_own_lists AS (
    SELECT user_id, item_id, row_number() OVER (PARTITION BY user_id ORDER BY min(place) ASC) AS rank
    FROM (SELECT * FROM offered WHERE user_id {{ users }}{{ allowed("item_id", among, exclude) }}) AS offer
    {{ unseen("offer.user_id", "offer.item_id") | indent }}
    GROUP BY user_id, item_id
    QUALIFY rank <= {{ limit }}
),

_kept_lists AS (
    SELECT user_id AS "user", item_id AS item, CAST(rank AS BIGINT) AS rank, {{ turn }} AS round
    FROM recommended
    ORDER BY user_id ASC, rank ASC
),

-- A model's items as a basket is served them: with no trend.
_basket_items AS (
    SELECT item_id, score, rank, 0e0 AS bonus, 1e0 AS rise FROM fitted_items
),

-- Every trained item, and the bits of surprise in finding that a user has it.
_surprise AS (
    SELECT rater AS item_id, log2((SELECT count(DISTINCT id) FROM _source) / count(DISTINCT id)) AS bits
    FROM _source
    GROUP BY rater
),

-- Light users have no more training items than the median user of the test.
_user_groups AS (
    SELECT id AS user_id, if(count(*) <= median(count(*)) OVER (), 'light users', 'heavy users') AS user_group
    FROM _source
    WHERE id IN (SELECT user_id FROM test)
    GROUP BY id
),

-- The head is the fifth of the trained items that most users have.
_head AS (
    SELECT item_id FROM surprise
    QUALIFY row_number() OVER (ORDER BY bits ASC, item_id ASC) <= ceil(count(*) OVER () / 5)
),

-- Each pair of the test, once for each group that it counts in.
_grouped AS (
    SELECT
        user_id,
        item_id,
        is_new_user,
        unnest(['all', user_group, if(item_id IN (SELECT item_id FROM _head), 'head items', 'tail items')]) AS part
    FROM test
    LEFT JOIN _user_groups USING (user_id)
),

-- Every held-out item is relevant. A user who was given no list scores 0.
_found AS (
    SELECT
        part,
        user_id,
        count(*) AS relevant,
        count(rank) AS hits,
        coalesce(sum(1 / log2(rank + 1)), 0) AS gain
    FROM grouped
    LEFT JOIN recommended USING (user_id, item_id)
    WHERE is_new_user = {{ new_users }} AND part IS NOT NULL
    GROUP BY part, user_id
),

-- The gain of a list whose first places are all hits.
_ideals AS (
    SELECT places, sum(1 / log2(places + 1)) OVER (ORDER BY places ASC) AS ideal
    FROM (SELECT unnest(generate_series(1, max(relevant))) AS places FROM _found)
),

_novelties AS (
    SELECT user_id, avg(bits) AS novelty FROM recommended
    INNER JOIN surprise USING (item_id)
    GROUP BY user_id
),

_list_measures AS (
    SELECT
        part,
        user_id,
        relevant,
        hits,
        hits / {{ n }} AS "precision",
        hits / relevant AS recall,
        gain / ideal AS ndcg,
        novelty,
        (SELECT count(*) FILTER (item_id IN (SELECT item_id FROM recommended)) / count(*) FROM surprise) AS coverage
    FROM _found
    INNER JOIN _ideals ON places = least(relevant, {{ n }})
    LEFT JOIN _novelties USING (user_id)
),

_rating_errors AS (
    SELECT
        user_id,
        count(*) AS ratings,
        sum(power(predicted.rating - test.rating, 2)) AS squared,
        sum(abs(predicted.rating - test.rating)) AS "absolute"
    FROM test
    INNER JOIN predicted USING (user_id, item_id)
    GROUP BY user_id
),

-- `results` has the rows of the two steps above, for every entrant and round.
_per_user AS (
    SELECT
        entrant,
        turn,
        user_id,
        max(relevant) AS relevant,
        max(hits) AS hits,
        max("precision") AS "precision",
        max(recall) AS recall,
        max(ndcg) AS ndcg,
        max(novelty) AS novelty,
        max(ratings) AS ratings,
        sqrt(max(squared / ratings)) AS rmse,
        max("absolute" / ratings) AS mae
    FROM results
    GROUP BY entrant, turn, user_id
    ORDER BY entrant ASC, turn ASC, user_id ASC
),

-- Coverage is of a round's lists together, so each round counts once.
_coverages AS (
    SELECT entrant, avg(coverage) AS coverage
    FROM (SELECT DISTINCT entrant, turn, coverage FROM results)
    GROUP BY entrant
),

-- Each row's measures, over all of its users and rounds.
_means AS (
    SELECT
        entrant,
        sqrt(sum(squared) / sum(ratings)) AS rmse,
        sum("absolute") / sum(ratings) AS mae,
        avg("precision") AS "precision",
        avg(recall) AS recall,
        avg(ndcg) AS ndcg,
        avg(novelty) AS novelty,
        any_value(rounds.coverage) AS coverage,
        coalesce(nullif(count(DISTINCT user_id) FILTER (ndcg IS NOT NULL), 0), count(DISTINCT user_id)) AS users
    FROM results
    INNER JOIN _coverages AS rounds USING (entrant)
    GROUP BY entrant
),

_group_means AS (
    SELECT entrant, part, count(DISTINCT user_id), avg(ndcg), avg("precision"), avg(recall)
    FROM group_results
    WHERE part <> 'all'
    GROUP BY entrant, part
    ORDER BY entrant ASC, list_position(['light users', 'heavy users', 'head items'], part) ASC NULLS LAST
),

-- The user is the unit of chance, since one user's ratings and rounds go together.
_user_totals AS (
    SELECT entrant, user_id, sum({{ amount }}) AS amount, sum({{ weight }}) AS weight
    FROM results
    WHERE {{ amount }} IS NOT NULL
    GROUP BY entrant, user_id
),

-- How far each user moves the mean.
_pulls AS (
    SELECT
        entrant,
        user_id,
        sum(amount) OVER everyone / sum(weight) OVER everyone AS mean,
        (amount - mean * weight) / sum(weight) OVER everyone AS pull
    FROM _user_totals
    WINDOW everyone AS (PARTITION BY entrant)
),

_best_pulls AS (
    SELECT * FROM _pulls
    WHERE entrant = (SELECT first(entrant ORDER BY {{ tied("mean") }} {{ order }}, entrant ASC) FROM _pulls)
),

-- The standard error of each row's mean, and of its gap from the best row's.
_noise AS (
    SELECT
        pulls.entrant,
        count(*) AS users,
        sqrt(count(*) * var_samp(pulls.pull)) AS error,
        any_value(pulls.entrant = best.entrant) AS is_best,
        any_value(abs(pulls.mean - best.mean)) AS gap,
        sqrt(count(*) * var_samp(pulls.pull - best.pull)) AS error_of_gap
    FROM _pulls AS pulls
    INNER JOIN _best_pulls AS best USING (user_id)
    GROUP BY pulls.entrant
)
