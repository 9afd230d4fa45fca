{# For someone of whom nothing is known: the items that most users like. #}
SELECT
    id,
    {{ double("count(*)") }} AS score
FROM {{ ref("ratings") }}
WHERE id IS NOT NULL{{ likes("rating", ref) }}{{ allowed("id") }}
GROUP BY id
ORDER BY score DESC, {{ ascending("id", "items") }}
{% if n %}
LIMIT {{ n }}
{% endif %}
