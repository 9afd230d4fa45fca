SELECT neighbour_id, score, overlap
FROM _neighbours
WHERE id {{ seeds }}{{ allowed("neighbour_id", among, exclude) }}
ORDER BY rank ASC
{% if limit %}
LIMIT {{ limit }}
{% endif %}
