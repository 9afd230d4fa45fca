-- The values of the id that is asked about.
SELECT * FROM _values
{% if seeds %}
WHERE id {{ seeds }}
{% endif %}
