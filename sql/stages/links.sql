{# The neighbours that get a vote. #}
{% set inline = true %}
SELECT * FROM {{ ref("neighbours") }}
WHERE {{ positive("score") }}{% if seeds %} AND id {{ seeds }}{% endif %}
