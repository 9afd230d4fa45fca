{# One entity's neighbours. When probing, a pair with inexact sums comes first, to be noticed. #}
SELECT
    neighbour_id,
    score,
    overlap{{ ", inexact" if probe }}
FROM {{ ref("scores") }}
ORDER BY {{ "inexact DESC, " if probe }}{{ best_first() }}
{% if limit %}
LIMIT {{ limit }}
{% endif %}
