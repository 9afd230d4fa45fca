-- The self-join: a row for each rater that two ids share, with their two values as x and y.
SELECT
    own.id,
    other.id AS neighbour_id,
    own.rater,
    own.value AS x,
    other.value AS y
FROM _own_values AS own
INNER JOIN _other_values AS other ON own.rater = other.rater
WHERE own.id {{ "<" if half else "<>" }} other.id
