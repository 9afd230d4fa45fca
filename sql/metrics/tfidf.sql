-- Whole-norm cosine of the ratings' roots, with less weight on raters who have many.
-- @undefined a norm is 0
-- @param smooth = false: weigh a rater by ln(1 + entities / count), which is above 0 however few
--     the entities are
-- @bounded
-- @non_negative
{% if smooth %}
SELECT sqrt(rating) * ln(1 + entities / rater_count) AS value
{% else %}
SELECT sqrt(rating) * (ln(entities) - ln(1 + rater_count)) AS value
{% endif %}
FROM ratings;

{% set norms = "whole" %}
{% include "metrics/cosine.sql" %}
