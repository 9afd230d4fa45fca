{# Every number on the way to a pair's score. #}
SELECT {{ names | join(", ") }}
FROM {{ ref("step", layer=formula.layers | length) }}
