-- What every metric takes, applied in this order. In each line, score is the line before.
-- @param min_overlap = 1 (0..): drop pairs that share fewer ratings
-- @param weighted = false: Mahout's weighting, which pushes scores away from 0 as n grows
-- @param significance = none (none | 1..): multiply by min(n, significance) / significance
-- @param shrinkage = 0 (0..): multiply by n / (n + shrinkage)
-- @param min_score = none (none | number): drop lower scores
SELECT
    {% if bounded %}
    -- Within 1e-14 of 1 or -1 is rounding noise, so it is a perfect score. NaN fails both tests.
    CASE
        WHEN abs(score) < 1 - 1e-14 THEN score
        WHEN abs(score) < 2 THEN 1.0 * sign(score)
    END AS clamped,
    {% endif %}
    {% if min_overlap != 1 %}
    CASE WHEN n >= {{ min_overlap }} THEN score END AS after_min_overlap,
    {% endif %}
    {% if weighted %}
    -- The 1e-12 makes a true 0 count as positive, whichever way it was rounded.
    CASE
        WHEN score > -1e-12 THEN 1 - (1 - n / (raters + 1)) * (1 - score)
        ELSE -1 + (1 - n / (raters + 1)) * (1 + score)
    END AS after_weighted,
    {% endif %}
    {% if significance is not none %}
    score * least(n, {{ significance }}) / {{ significance }} AS after_significance,
    {% endif %}
    {% if shrinkage %}
    score * n / (n + {{ shrinkage }}) AS after_shrinkage,
    {% endif %}
    {% if min_score is not none %}
    -- The 5e-13 keeps a score that only rounding put below the threshold.
    CASE WHEN score >= {{ min_score }} - 5e-13 THEN score END AS after_min_score,
    {% endif %}
    {% if bounded %}
    -- For sorting only. Scores that agree to 12 decimals are tied.
    round(score * 1e12) AS score
    {% else %}
    -- For sorting only. Scores that agree to 12 decimals are tied, or to 12 digits above 1.
    round(CASE WHEN abs(score) <= 1 THEN score ELSE sign(score) * (1 + ln(abs(score))) END * 1e12)
        AS score
    {% endif %}
FROM pairs;
