-- How alike two items are to the recommender: the cosine of their words. Rare ones count most.
-- @undefined a norm is 0
-- @bounded
SELECT CASE WHEN rater_count > 1 THEN ln(1 + entities / rater_count) ELSE 0 END AS value
FROM ratings;

{% set norms = "whole" %}
{% include "metrics/cosine.sql" %}
