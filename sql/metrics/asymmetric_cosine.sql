-- Whole-norm cosine with unequal weight on the two norms (Aiolli, 2013).
-- @undefined a norm is 0
-- @param alpha = 0.5 (0..1): the weight on the id's norm; above 0.5 favours popular neighbours
-- @param damping = 0 (0..): divide each rating by its rater's count to this power
-- @param exponent = 1 (0..): first raise each rating to this power, to tame very large counts
-- @param skip_crawlers = false: skip raters with 2/3 of the ids, at least 50, and 3 times the mean
SELECT
    {% if skip_crawlers %}
    {% include "crawlers.sql" %}
    {% endif %}
    {% if exponent == 1 %}
    rating AS amount,
    {% else %}
    sign(rating) * power(abs(rating), {{ exponent }}) AS amount,
    {% endif %}
    {% if damping %}
    {{ "counted * " if skip_crawlers }}amount / power(rater_count, {{ damping }}) AS value
    {% else %}
    {{ "counted * " if skip_crawlers }}amount AS value
    {% endif %}
FROM ratings;

SELECT
    sum(x * y) / nullif(power(x_squares, {{ alpha }}) * power(y_squares, 1 - {{ alpha }}), 0)
        AS score
FROM pairs;
