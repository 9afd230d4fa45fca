-- The values of those that may be its neighbours.
SELECT * FROM _values
{% if other or among or exclude %}
WHERE id {{ other or "IS NOT NULL" }}{{ allowed("id", among, exclude) }}
{% endif %}
