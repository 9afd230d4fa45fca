{# For a build: each entity's number, what its scores need, and a fingerprint of all of that. #}
{% set values = ref("values") %}
{% set statistics = ["count", "total"] | select("in", formula.profile_names) | list %}
SELECT
    CAST(row_number() OVER (ORDER BY id) - 1 AS INTEGER) AS id,
    id AS original,
    {% for name in statistics %}
    entity_{{ name }},
    {% endfor %}
    squares,
    joined,
    hash(
        {% for name in statistics %}
        entity_{{ name }},
        {% endfor %}
        {% for name in formula.totals %}
        (SELECT {{ name }} FROM {{ ref("statistics", side="global") }}),
        {% endfor %}
        id,
        contents
    ) AS fingerprint
FROM (
    SELECT
        id,
        sum(value * value) AS squares,
        sum(size) AS joined,
        bit_xor(hash(hash(rater, value))) AS contents
    FROM {{ values }}
    INNER JOIN (SELECT rater, count(*) AS size FROM {{ values }} GROUP BY rater) AS sizes USING (rater)
    GROUP BY id
) AS entities
{% if statistics %}
INNER JOIN {{ ref("statistics", side="entity") }} USING (id)
{% endif %}
