-- Whole-norm cosine of the ratings' roots, with less weight on raters who have many.
-- @undefined a norm is 0
-- @bounded
-- @non_negative
SELECT sqrt(rating) * (ln(entities) - ln(1 + rater_count)) AS value
FROM ratings;

{% set norms = "whole" %}
{% include "metrics/cosine.sql" %}
