-- The ids that sort next to an unknown one, or the first few when it is not even of their type.
-- The inner limits keep a bestseller's rows from all being read.
SELECT id FROM (
    SELECT DISTINCT id FROM (
        SELECT id FROM _source{{ " WHERE id >= " ~ other if other }} ORDER BY id ASC LIMIT 100
    ) AS next_rows
    ORDER BY id ASC LIMIT 2
) AS later
{% if other %}
UNION
SELECT id FROM (
    SELECT DISTINCT id FROM (
        SELECT id FROM _source WHERE id < {{ other }} ORDER BY id DESC LIMIT 100
    ) AS last_rows
    ORDER BY id DESC LIMIT 2
) AS earlier
UNION
-- And its other spellings.
SELECT id FROM _source WHERE id {{ seeds }}
{% endif %}
