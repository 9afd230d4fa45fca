-- @inline
-- What a neighbour's vote is worth{{ ". Shared out, each id's list has the same say" if tuning.shares }}.
SELECT
    id,
    neighbour_id,
    {{ "score" if tuning.power == 1 else "power(score, " ~ tuning.power ~ ")" }}{{ " / total" if tuning.shares }} AS weight
FROM _links
{% if tuning.shares %}
INNER JOIN _list_totals USING (id)
{% endif %}
{% if of == "users" and seeds %}
WHERE id {{ seeds }}
{% endif %}
