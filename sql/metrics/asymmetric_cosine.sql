-- Whole-norm cosine with unequal weight on the two norms (Aiolli, 2013).
-- @undefined a norm is 0
-- @param alpha = 0.5 (0..1): the weight on the id's norm; above 0.5 favours popular neighbours
-- @param damping = 0 (0..): divide each rating by its rater's count to this power
{% if damping %}
SELECT rating / power(rater_count, {{ damping }}) AS value
FROM ratings;
{% endif %}

SELECT
    sum(x * y) / nullif(power(x_squares, {{ alpha }}) * power(y_squares, 1 - {{ alpha }}), 0)
        AS score
FROM pairs;
