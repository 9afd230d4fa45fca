-- How much the two profiles overlap, times how well they agree where they do.
-- @bounded
-- @needs_ratings
-- @param skip_crawlers = false: skip raters with 2/3 of the ids, at least 50, and 3 times the mean
SELECT
    {% if skip_crawlers %}
    {% include "crawlers.sql" %}
    {% endif %}
    {{ "counted * " if skip_crawlers }}rating_minus_rater_mean AS value
FROM ratings;

SELECT
    n / (sqrt(x_count) * sqrt(y_count)) AS shared,
    -- With nothing to agree or disagree on, it counts as 0.
    coalesce(sum(x * y) / nullif(sqrt(sum(x * x)) * sqrt(sum(y * y)), 0), 0) AS correlation,
    -- The correlation is shrunk, so that one disagreement cannot cancel an overlap.
    shared * (1 + correlation * n / (n + 1)) / 2 AS score
FROM pairs;
