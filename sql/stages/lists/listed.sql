-- The best first. Scores that agree to 12 digits are tied, and 1e-300 lets a 0 have a logarithm.
SELECT item_id, score, basis, place FROM _varied
{% if limit %}
ORDER BY {{ list_order() }}
LIMIT {{ limit }}
{% endif %}
