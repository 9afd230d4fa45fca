-- The scale without strays, which lie well outside the range of the middle 98 in 100 ratings.
SELECT
    min(rating) AS lowest,
    max(rating) AS highest,
    sum(rating * times) / sum(times) AS mean
FROM _tallies
CROSS JOIN (
    SELECT min(rating) AS low, max(rating) AS high FROM _tallies
    WHERE at_most * 100 > total AND (at_most - times) * 100 < total * 99
) AS middle
WHERE rating BETWEEN low - (high - low) / 5 AND high + (high - low) / 5
