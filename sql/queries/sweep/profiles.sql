{% set counts = formula.profile_names | reject("==", "squares") | list %}
-- Each entity's number, what its scores need, and its rows in the self-join.
SELECT
    CAST(row_number() OVER (ORDER BY id ASC) - 1 AS INTEGER) AS id,
    id AS original,
    {% for name in counts %}
    entity_{{ name }},
    {% endfor %}
    squares,
    joined
FROM (
    SELECT
        id,
        sum(value * value) AS squares,
        CAST(sum(raters.size) AS DOUBLE) AS joined
    FROM _values
    INNER JOIN raters USING (rater)
    GROUP BY id
) AS entities
{% if counts %}
INNER JOIN _entity_statistics USING (id)
{% endif %}
