{# The rows that a seeded query can need. Narrowing comes before merging, which is slow. #}
{# With no index to find them by, each use of the seed's rows or its raters' would be a scan. #}
{% set inline = scope != "user" and (dialect.indexed or scope not in ("seed", "shared")) %}
SELECT * FROM {{ ref("source") }}
{% if scope == "seed" %}
WHERE id {{ seeds }}
{% elif scope == "other" %}
WHERE id {{ other }}
{% elif scope == "shared" %}
WHERE rater IN (SELECT rater FROM {{ ref("merged", scope="seed") }})
{% elif scope == "profile" and other %}
WHERE id {{ seeds }} OR id {{ other }}
{% elif scope == "profile" and formula.value_needs_profile %}
WHERE id IN (SELECT id FROM {{ ref("rows", scope="shared") }})
{% elif scope == "profile" %}
WHERE id {{ seeds }} OR id IN (SELECT neighbour_id FROM {{ ref("co_ratings") }})
{% elif scope == "user" and users %}
WHERE {{ key("users") }} {{ users }}
{% elif scope == "neighbour" %}
WHERE id IN (SELECT neighbour_id FROM {{ ref("links") }})
{% endif %}
