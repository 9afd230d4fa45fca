-- The best first. Scores that agree to 12 digits are tied.
SELECT neighbour_id, score, overlap
FROM _scores
ORDER BY {{ best_first() }}
{% if limit %}
LIMIT {{ limit }}
{% endif %}
