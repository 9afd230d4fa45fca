SELECT
    id,
    sum(power(score, {{ tuning.power }})) AS total
FROM _links
{% if seeds %}
WHERE id {{ seeds }}
{% endif %}
GROUP BY id
