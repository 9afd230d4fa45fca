-- @inline
{% if source.clean %}
SELECT * FROM _columns
{% else %}
-- Rows with both ids{{ ", and a rating that is a number whose square fits a float" if source.rating }}.
SELECT id, rater, {{ "rated_at, " if source.reads_time }}CAST(rating AS DOUBLE) AS rating
FROM _columns
WHERE
    id IS NOT NULL AND rater IS NOT NULL
    {% if source.rating %}
    AND {{ usable("rating") }}
    {% endif %}
{% endif %}
