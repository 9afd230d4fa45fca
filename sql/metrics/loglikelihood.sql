-- How unlikely the overlap is by chance: 1 - 1 / (1 + G), with Dunning's G (1993).
-- @param signed = true: negate the score of a pair that overlaps less than chance would have it
-- @bounded
SELECT
    x_count - n AS x_only,
    y_count - n AS y_only,
    raters - x_count - y_count + n AS neither,
    raters - x_count AS not_x,
    raters - y_count AS not_y,
    -- G sums k ln(k over its expected value) for the four cells of the table of who has which.
    2 * (
        n * ln(n * raters / (x_count * y_count))
        + CASE WHEN x_only > 0 THEN x_only * ln(x_only * raters / (x_count * not_y)) ELSE 0 END
        + CASE WHEN y_only > 0 THEN y_only * ln(y_only * raters / (not_x * y_count)) ELSE 0 END
        + CASE WHEN neither > 0 THEN neither * ln(neither * raters / (not_x * not_y)) ELSE 0 END
    ) AS g,
    {% if signed %}
    CASE WHEN n * raters < x_count * y_count THEN -1 ELSE 1 END * (1 - 1 / (1 + g)) AS score
    {% else %}
    1 - 1 / (1 + g) AS score
    {% endif %}
FROM pairs;
