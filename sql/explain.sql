-- What two ids both have: the ratings, and the values that the metric makes of them.
SELECT
    shared.rater,
    own.rating AS own_rating,
    other.rating AS other_rating,
    shared.x,
    shared.y
FROM _overlap AS shared
INNER JOIN _ratings AS own ON shared.id = own.id AND shared.rater = own.rater
INNER JOIN _ratings AS other ON shared.neighbour_id = other.id AND shared.rater = other.rater
ORDER BY {{ ascending("shared.rater", raters) }}
