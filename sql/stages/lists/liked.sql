-- The lowest rating that counts as liking: the middle of the scale, taken to start at 1 or below.
-- Counts such as plays crowd the bottom of their range, and then only 0 is no liking.
SELECT
    CASE
        WHEN lowest >= 0 AND mean - lowest < (highest - lowest) / 4 THEN greatest(lowest, 1e-100)
        ELSE (least(lowest, 1) + highest) / 2
    END AS liked
FROM _usual_scale
