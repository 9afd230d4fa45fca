-- What counts as liking an item, and how many users like each.
WITH

-- How often each rating is given.
_frequencies AS (
    SELECT
        rating,
        count(*) AS times
    FROM _ratings
    GROUP BY rating
),

_tallies AS (
    SELECT
        rating,
        times,
        sum(times) OVER (ORDER BY rating ASC) AS at_most,
        sum(times) OVER () AS total
    FROM _frequencies
),

-- The range of the middle 98 in 100 ratings.
_middle_range AS (
    SELECT min(rating) AS low, max(rating) AS high FROM _tallies
    WHERE at_most * 100 > total AND (at_most - times) * 100 < total * 99
),

-- The scale without strays, which lie well outside that range.
_usual_scale AS (
    SELECT
        min(rating) AS lowest,
        max(rating) AS highest,
        sum(rating * times) / sum(times) AS mean
    FROM _tallies
    CROSS JOIN _middle_range
    WHERE rating BETWEEN low - (high - low) / 5 AND high + (high - low) / 5
),

-- The lowest rating that counts as liking: the middle of the scale, taken to start at 1 or below.
-- Counts such as plays crowd the bottom of their range, and then only 0 is no liking.
_liked AS (
    SELECT
        CASE
            WHEN lowest >= 0 AND mean - lowest < (highest - lowest) / 4 THEN greatest(lowest, 1e-100)
            ELSE (least(lowest, 1) + highest) / 2
        END AS liked
    FROM _usual_scale
),

_item_likes AS (
    SELECT
        {{ item_key }} AS item_id,
        CAST(count(CASE WHEN {{ likes("rating") }} THEN 1 END) AS DOUBLE) AS score
    FROM _ratings
    GROUP BY {{ item_key }}
),

-- Every item, by how many users like it.
_popularity AS (
    SELECT
        item_id,
        score,
        CAST(row_number() OVER (ORDER BY score DESC, {{ ascending("item_id", "items") }}) AS INTEGER) AS rank
    FROM _item_likes
),

_user_sizes AS (
    SELECT {{ user_key }} AS user_id, count(*) AS size FROM _ratings
    GROUP BY {{ user_key }}
),

-- The size of the median user, and that which nine users in ten stay within.
_usual_sizes AS (
    SELECT
        sum(size * users) AS pairs,
        min(CASE WHEN at_most * 2 >= total THEN size END) AS typical,
        min(CASE WHEN at_most * 10 >= total * 9 THEN size END) AS active
    FROM (
        SELECT
            size,
            count(*) AS users,
            sum(count(*)) OVER (ORDER BY size ASC) AS at_most,
            sum(count(*)) OVER () AS total
        FROM _user_sizes
        GROUP BY size
    ) AS sizes
),

-- Users with so many more items than the others that they are no one person's taste: crawlers, or
-- an id that guests share.
_outsized AS (
    SELECT user_id, size, pairs
    FROM _user_sizes
    CROSS JOIN _usual_sizes
    CROSS JOIN (SELECT count(*) AS items FROM _item_likes) AS catalogue
    WHERE
        size >= 50 AND (
            (size >= 4 * typical AND 3 * size >= 2 * items)
            OR (size >= 20 * active AND (size >= 1000 OR 10 * size >= pairs))
        )
)
