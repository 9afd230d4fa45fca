-- Whole-norm cosine with unequal weight on the two norms (Aiolli, 2013).
-- @undefined a norm is 0
-- @param alpha = 0.5 (0..1): the weight on the id's norm; above 0.5 favours popular neighbours
-- @param damping = 0 (0..): divide each rating by its rater's count to this power
-- @param exponent = 1 (0..): first raise each rating to this power, to tame very large counts
SELECT
    {% if exponent == 1 %}
    rating AS amount,
    {% else %}
    sign(rating) * power(abs(rating), {{ exponent }}) AS amount,
    {% endif %}
    {% if damping %}
    amount / power(rater_count, {{ damping }}) AS value
    {% else %}
    amount AS value
    {% endif %}
FROM ratings;

SELECT
    sum(x * y) / nullif(power(x_squares, {{ alpha }}) * power(y_squares, 1 - {{ alpha }}), 0)
        AS score
FROM pairs;
