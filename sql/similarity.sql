-- From the ratings to a score for each pair of ids, by the formula of one file of metrics/.
--
-- `id` is what is compared, and `rater` is the other side. With `seeds`, only those ids get scores.
-- The formula supplies three things: a rating's value, the sums over a pair, and the score.
WITH

/* 1. The rows to read. With no seeds, that is all of them. */

-- The {{ raters }} of the id that is asked about.
_shared_raters AS (
    SELECT rater FROM _source
    WHERE id {{ seeds }}
),

-- The ids that this question can involve.
_nearby AS (
    SELECT id FROM _source
    {% if other %}
    WHERE id {{ seeds }} OR id {{ other }}
    {% else %}
    WHERE rater IN (SELECT rater FROM _shared_raters)
    {% endif %}
),

-- Only the rows that the answer rests on, because merging repeats is slow.
_needed AS NOT MATERIALIZED (
    SELECT * FROM _source
    {% if reach(source) == "overlap" %}
    WHERE rater IN (SELECT rater FROM _shared_raters)
    {% elif reach(source) == "profiles" %}
    WHERE id IN (SELECT id FROM _nearby)
    {% endif %}
),

/* 2. A value for each rating. */

-- What the metric needs to know of all the ratings.
_global_statistics AS (
    SELECT
        {{ statistics("global") | indent }}
    FROM _ratings
),

-- What the metric needs to know of each rater's ratings.
_rater_statistics AS (
    SELECT
        rater,
        {{ statistics("rater") | indent }}
    FROM _ratings
    {% if seeds and not (reach(source) == "overlap" or formula.needs_every_rater) %}
    WHERE rater IN (SELECT rater FROM _shared_raters)
    {% endif %}
    GROUP BY rater
),

-- What the metric needs to know of each id's ratings.
_entity_statistics AS (
    SELECT
        id,
        {{ statistics("entity") | indent }}
    FROM _ratings
    {% if seeds and reach(source) != "profiles" %}
    WHERE id IN (SELECT id FROM _nearby)
    {% endif %}
    GROUP BY id
),

-- Each rating as the metric sees it{{ ". " ~ formula.notes["value"] if "value" in formula.notes else "." }}
_transformed AS NOT MATERIALIZED (
    SELECT
        id,
        rater,
        {{ value() | indent }} AS value
    FROM _ratings
    {% if "rater" in formula.value_sides %}
    INNER JOIN _rater_statistics USING (rater)
    {% endif %}
    {% if "entity" in formula.value_sides %}
    INNER JOIN _entity_statistics USING (id)
    {% endif %}
    {% if "item_bias" in formula.names %}
    INNER JOIN _item_biases USING ({{ item_key }})
    {% endif %}
    {% if "user_bias" in formula.names %}
    INNER JOIN _user_biases USING ({{ user_key }})
    {% endif %}
    {% if "global" in formula.value_sides %}
    CROSS JOIN _global_statistics
    {% endif %}
    {% if formula.non_negative and source.kind == "ratings" %}
    -- A query cannot raise an error, so with a negative rating it gives nothing.
    WHERE NOT EXISTS (SELECT 1 FROM _ratings WHERE rating < 0)
    {% endif %}
),

-- A value that is undefined, or whose square would not fit a float, is left out.
_values AS {{ "NOT " if not (seeds and formula.needs_every_rater) }}MATERIALIZED (
    SELECT * FROM _transformed
    {% if formula.value_may_be_undefined %}
    WHERE abs(value) < 1e150
    {% endif %}
),

-- The squared length of each whole profile.
_norms AS (
    SELECT
        id,
        sum(value * value) AS squares
    FROM _values
    {% if seeds and reach(source) != "profiles" %}
    WHERE id IN (SELECT id FROM _nearby)
    {% endif %}
    GROUP BY id
),

/* 3. The self-join, and its sums. */

-- The values of the id that is asked about.
_own_values AS (
    SELECT * FROM _values
    {% if seeds %}
    WHERE id {{ seeds }}
    {% endif %}
),

-- The values of those that may be its neighbours.
_other_values AS (
    SELECT * FROM _values
    {% if other or among or exclude %}
    WHERE id {{ other or "IS NOT NULL" }}{{ allowed("id", among, exclude) }}
    {% endif %}
),

-- The self-join: a row for each rater that two ids share, with their two values as x and y.
_pairs AS (
    SELECT
        own.id,
        other.id AS neighbour_id,
        own.rater,
        own.value AS x,
        other.value AS y
    FROM _own_values AS own
    INNER JOIN _other_values AS other ON own.rater = other.rater
    WHERE own.id {{ "<" if half else "<>" }} other.id
),

-- For a metric of order, each rating's place among its rater's. Those with one time share a run of places.
_places AS MATERIALIZED (
    SELECT
        id,
        rater,
        rank() OVER (PARTITION BY rater ORDER BY rated_at ASC) AS first_place,
        count(*) OVER (PARTITION BY rater ORDER BY rated_at ASC) AS last_place
    FROM _ratings
    WHERE
        rated_at IS NOT NULL
        {% if seeds and reach(source) != "overlap" %}
        AND rater IN (SELECT rater FROM _shared_raters)
        {% endif %}
),

_gaps AS (
    SELECT 1 AS gap
    {% for gap in range(2, formula.within + 1) %}
    UNION ALL
    SELECT {{ gap }}
    {% endfor %}
),

-- The next {{ formula.within }} places after each. Joining on these keeps a long history from meeting all of itself.
_places_ahead AS MATERIALIZED (
    SELECT id, rater, last_place, last_place + gap AS place
    FROM _places
    CROSS JOIN _gaps
    {% if seeds %}
    WHERE id {{ seeds }}
    {% endif %}
),

_overlap AS (
    {% if formula.within %}
    -- A row for each rater who had the neighbour soon after the id, with their two places as x and y.
    SELECT
        own.id,
        other.id AS neighbour_id,
        own.rater,
        CAST(own.last_place AS DOUBLE) AS x,
        CAST(other.first_place AS DOUBLE) AS y
    FROM _places_ahead AS own
    INNER JOIN _places AS other ON own.rater = other.rater AND own.place = other.first_place
    WHERE other.id {{ other or "<> own.id" }}{{ allowed("other.id", among, exclude) }}
    {% elif formula.pair_value %}
    -- Values that depend on the rest of the pair's overlap{{ ". " ~ formula.notes["pair_value"] if "pair_value" in formula.notes else "." }}
    SELECT
        id,
        neighbour_id,
        rater,
        CAST({{ formula.pair_value | portable | substitute({"value": "pair.x"}) | indent }} AS DOUBLE) AS x,
        CAST({{ formula.pair_value | portable | substitute({"value": "pair.y"}) | indent }} AS DOUBLE) AS y
    FROM _pairs AS pair
    {% elif shifts %}
    -- Subtracting each side's lowest value leaves the score as it is. It keeps the digits of nearly
    -- equal ratings, and makes a constant side exactly 0.
    SELECT
        id,
        neighbour_id,
        rater,
        x - min(x) OVER (PARTITION BY id, neighbour_id) AS x,
        y - min(y) OVER (PARTITION BY id, neighbour_id) AS y
    FROM _pairs
    {% else %}
    SELECT * FROM _pairs
    {% if tries_unshifted %}
    WHERE NOT EXISTS (SELECT 1 FROM _own_values WHERE NOT {{ sums_exactly("value") }})
    {% endif %}
    {% endif %}
),

-- A row for each pair of ids, with the metric's sums over the n raters that they share.
_co_ratings AS (
    SELECT
        id,
        neighbour_id,
        {% if tries_unshifted %}
        min(CASE WHEN {{ sums_exactly("y") }} THEN 1 ELSE 0 END) AS is_exact,
        {% endif %}
        {{ sums() | indent }}
    FROM _overlap
    GROUP BY id, neighbour_id
),

-- Sums that were made once for a pair serve it both ways, with x and y swapped.
_both_ways AS (
    SELECT * FROM _co_ratings
    {% if half %}
    UNION ALL
    SELECT
        neighbour_id,
        id,
        {% for name in formula.sums %}
        {{ formula.mirrors[name] }},
        {% endfor %}
        n
    FROM _co_ratings
    {% endif %}
),

/* 4. A score for each pair, and each id's best. */

-- The pair's sums beside what the score needs to know of each whole profile.
_with_profiles AS (
    {% set counts = formula.profile_names | reject("==", "squares") | list %}
    {% if formula.profile_names or formula.totals %}
    SELECT
        {% filter commas %}
        pair.*
        {% for name in counts %}
        own.entity_{{ name }} AS x_{{ name }}
        other.entity_{{ name }} AS y_{{ name }}
        {% endfor %}
        {% if "squares" in formula.profile_names %}
        own_norm.squares AS x_squares
        other_norm.squares AS y_squares
        {% endif %}
        {% for name in formula.totals %}
        totals.{{ name }}
        {% endfor %}
        {% endfilter +%}
    FROM _both_ways AS pair
    {% if counts %}
    INNER JOIN _entity_statistics AS own ON pair.id = own.id
    INNER JOIN _entity_statistics AS other ON pair.neighbour_id = other.id
    {% endif %}
    {% if "squares" in formula.profile_names %}
    INNER JOIN _norms AS own_norm ON pair.id = own_norm.id
    INNER JOIN _norms AS other_norm ON pair.neighbour_id = other_norm.id
    {% endif %}
    {% if formula.totals %}
    CROSS JOIN _global_statistics AS totals
    {% endif %}
    {% else %}
    SELECT * FROM _both_ways
    {% endif %}
),

_working AS (
    {# The metric's lines and its adjustments, a layer at a time: SQL cannot reuse a name in place. #}
    SELECT
        *,
        {% for name, expression in formula.layers[turn - 1] %}
        {% if name in formula.notes %}
        -- {{ formula.notes[name] }}
        {% endif %}
        {{ expression | portable | indent }} AS {{ name }}{{ "," if not loop.last }}
        {% endfor %}
    FROM {{ ref("working", turn - 1) if turn > 1 else ref("with_profiles") }}
),

-- An undefined score is no row: NULL, NaN and infinity all fail the test.
_scores AS (
    SELECT
        id,
        neighbour_id,
        {{ number("score") ~ " AS " if formula.custom }}score,
        CAST(n AS INTEGER) AS overlap{{ ", is_exact" if tries_unshifted }}
    FROM _working
    WHERE abs(score) < 1e300{{ " OR is_exact = 0" if tries_unshifted }}
),

-- Each id's neighbours in order. Scores that agree to 12 digits are tied.
_neighbours AS (
    SELECT * FROM (
        SELECT
            id,
            neighbour_id,
            score,
            overlap,
            row_number() OVER (
                PARTITION BY id
                ORDER BY {{ best_first() | indent(12) }}
            ) AS rank
        FROM _scores
    ) AS ranked
    {% if k %}
    WHERE rank <= {{ k }}
    {% endif %}
),

-- One id's best first. Scores that agree to 12 digits are tied.
_nearest AS (
    SELECT neighbour_id, score, overlap{{ ", is_exact" if tries_unshifted }}
    FROM _scores
    ORDER BY {{ "is_exact ASC, " if tries_unshifted }}{{ best_first() }}
    {% if limit %}
    LIMIT {{ limit }}
    {% endif %}
)

-- Every pair's score.
SELECT id, neighbour_id, score, overlap
FROM _scores
