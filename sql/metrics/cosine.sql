-- The cosine of the angle between the two sides' ratings.
-- @undefined a norm is 0
-- @param norms = auto (auto | overlap | whole): take norms over the shared ratings or over whole
--     profiles; auto is overlap with ratings, and whole without, where overlap would always give 1
-- @bounded
{% if norms == "overlap" or (norms == "auto" and has_ratings) %}
SELECT sum(x * y) / nullif(sqrt(sum(x * x)) * sqrt(sum(y * y)), 0) AS score
{% else %}
SELECT sum(x * y) / nullif(sqrt(x_squares) * sqrt(y_squares), 0) AS score
{% endif %}
FROM pairs;
