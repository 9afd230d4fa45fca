-- Enough of the most popular to fill the list.
SELECT * FROM _eligible
{% if not learned %}
WHERE score > 0
{% endif %}
{% if limit and not families %}
ORDER BY rank ASC
LIMIT {{ limit }}
{% endif %}
