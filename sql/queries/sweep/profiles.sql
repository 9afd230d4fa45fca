{% set counts = formula.profile_names | reject("==", "squares") | list %}
-- Each entity's number, what its scores need, and a fingerprint of all of that.
SELECT
    CAST(row_number() OVER (ORDER BY id ASC) - 1 AS INTEGER) AS id,
    id AS original,
    {% for name in counts %}
    entity_{{ name }},
    {% endfor %}
    squares,
    joined,
    hash(
        {% for name in counts %}
        entity_{{ name }},
        {% endfor %}
        {% for name in formula.totals %}
        (SELECT {{ name }} FROM _global_statistics),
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
    FROM _values
    INNER JOIN (SELECT rater, count(*) AS size FROM _values GROUP BY rater) AS sizes USING (rater)
    GROUP BY id
) AS entities
{% if counts %}
INNER JOIN _entity_statistics USING (id)
{% endif %}
