-- What the metric needs to know of each rater's ratings.
SELECT
    rater,
    {{ statistics("rater") | indent }}
FROM _ratings
{% if seeds and not (reach == "raters" or formula.needs_every_rater) %}
WHERE rater IN (SELECT rater FROM _shared_raters)
{% endif %}
GROUP BY rater
