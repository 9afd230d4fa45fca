{# For the kernel: the two sides of the votes stage's join, and what each user has seen. #}
{% set is_owned = (part == "to_reasons") == (of == "items") %}
{% set wanted = " AND giver " ~ who if who and part != "to_items" else "" %}
SELECT * FROM (
    {% if part == "seen" %}
    SELECT {{ key("users") }} AS giver, {{ key("items") }} AS taker, rating AS weight
    FROM {{ ref("source") }}{{ " WHERE false" if repeats }}
    {% elif is_owned %}
    SELECT user_id AS giver, item_id AS taker, {{ double(1) }} AS weight
    FROM {{ ref("owned") }}
    {% else %}
    SELECT id AS giver, neighbour_id AS taker, {{ double("weight") }} AS weight
    FROM {{ ref("weights") }}
    {% endif %}
) AS ballots
WHERE true{{ wanted }}{{ allowed("taker") if part == "to_items" }}
