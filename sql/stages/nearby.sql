-- The ids that this question can involve.
SELECT id FROM _source
{% if other %}
WHERE id {{ seeds }} OR id {{ other }}
{% else %}
WHERE rater IN (SELECT rater FROM _shared_raters)
{% endif %}
