{# The self-join: one row for each rater that two entities share. #}
SELECT
    own.id,
    other.id AS neighbour_id,
    {% if show_raters %}
    own.rater,
    {% endif %}
    own.value AS x,
    other.value AS y
FROM {{ ref("values", scope=scopes.own) }} AS own
INNER JOIN {{ ref("values", scope=scopes.other) }} AS other ON own.rater = other.rater
WHERE
    {% if seeds and not scopes.own %}
    own.id {{ seeds }} AND
    {% endif %}
    {% if other and scopes.other != "other" %}
    other.id {{ other }} AND
    {% endif %}
    own.id {{ "<" if half else "<>" }} other.id{{ allowed("other.id") if filter_neighbours }}
