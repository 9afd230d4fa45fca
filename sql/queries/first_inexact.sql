-- A float holds the sums of small whole and half numbers exactly. Floats near 3e15 are half apart,
-- so adding that rounds to a half, and costs far less than a call.
SELECT 1 AS found FROM _values
WHERE NOT (value BETWEEN -128 AND 128 AND value + 3e15 - 3e15 = value)
LIMIT 1
