{% if seeds and not source.unique and not (users or basket) %}
-- The self-join: a row for each rater that two ids share, with their two values as x and y.
-- CROSS fixes the order, so that the many merged rows stream past the few that are indexed.
SELECT
    own.id,
    other.id AS neighbour_id,
    own.rater,
    own.value AS x,
    other.value AS y
FROM _other_values AS other
CROSS JOIN _own_values AS own ON other.rater = own.rater
WHERE own.id <> other.id
{% else %}
{% include "default/stages/pairs.sql" %}
{% endif %}
