{# The rows that a seeded query can need. Narrowing comes before merging, which is slow. #}
{% set inline = scope != "user" %}
SELECT * FROM {{ ref("source") }}
{% if scope == "seed" %}
WHERE id {{ seeds }}
{% elif scope == "other" %}
WHERE id {{ other }}
{% elif scope == "shared" %}
WHERE rater IN (SELECT rater FROM {{ ref("rows", scope="seed") }})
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
