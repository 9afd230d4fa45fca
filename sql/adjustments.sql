-- What every metric takes, applied in this order. In each line, score is the line before.
-- @param min_overlap = 1 (0..): drop pairs that share fewer ratings
-- @param weighted = false: Mahout's weighting, which pushes scores away from 0 as n grows
-- @param significance = none (none | 1..): multiply by min(n, significance) / significance
-- @param shrinkage = 0 (0..): multiply by n / (n + shrinkage)
-- @param min_score = none (none | number): drop lower scores
SELECT
    {% if bounded %}
    -- Rounding noise must not take a perfect score past 1, or leave it short. NaN fails both tests.
    CASE
        WHEN abs(score) < 1 - 1e-14 THEN score
        WHEN abs(score) < 2 THEN 1.0 * sign(score)
    END AS clamped,
    {% endif %}
    {% if min_overlap != 1 %}
    CASE WHEN n >= {{ min_overlap }} THEN score END AS after_min_overlap,
    {% endif %}
    {% if weighted %}
    -- A true 0 counts as positive, whichever way it was rounded.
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
    CASE WHEN score >= {{ min_score }} - 5e-13 THEN score END AS after_min_score,
    {% endif %}
    -- The last line is only for sorting. Scores that agree to 12 decimals are tied, or to 12
    -- digits above 1, where noise is larger.
    {% if bounded %}
    round(score * 1e12) AS score
    {% else %}
    round(CASE WHEN abs(score) <= 1 THEN score ELSE sign(score) * (1 + ln(abs(score))) END * 1e12)
        AS score
    {% endif %}
FROM pairs;
