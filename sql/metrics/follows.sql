-- How soon the neighbour comes after: the sum of 1 / g, where it came g places later in time.
-- @param within = 12 (1..100): the most places later that count
-- @ordered
SELECT sum(1 / (y - x)) AS score
FROM pairs;
