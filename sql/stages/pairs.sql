{# The self-join: one row for each rater that two entities share. #}
{# With few tasks, each one sums many rows of a pair before the shuffle. #}
SELECT{{ " /*+ COALESCE(" ~ tasks ~ ") */" if tasks }}
    own.id,
    other.id AS neighbour_id,
    {% if show_raters %}
    own.rater,
    {% endif %}
    own.value AS x,
    other.value AS y
{% if tasks %}
FROM {{ ref("salted", side="own") }} AS own
INNER JOIN {{ ref("salted", side="other") }} AS other
    ON own.rater = other.rater AND own.salt = other.salt
{% elif dialect.name == "sqlite" and scopes.other == "shared" %}
{# This fixes the order, so that the many merged rows stream past and are never stored. #}
FROM {{ ref("values", scope=scopes.other) }} AS other
CROSS JOIN {{ ref("values", scope=scopes.own) }} AS own ON own.rater = other.rater
{% else %}
FROM {{ ref("values", scope=scopes.own) }} AS own
INNER JOIN {{ ref("values", scope=scopes.other) }} AS other ON own.rater = other.rater
{% endif %}
WHERE own.id {{ "<" if half else "<>" }} other.id{{ allowed("other.id") if filter_neighbours }}
    {% if seeds and scopes.own != "seed" %}
    AND own.id {{ seeds }}
    {% endif %}
    {% if other and scopes.other != "other" %}
    AND other.id {{ other }}
    {% endif %}
{{ fence() if formula.value != "rating" }}
