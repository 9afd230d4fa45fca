{# A new rating replaces the old, unless the rule combines them or keeps a later one. #}
INSERT INTO ratings (user_id, item_id, rating, rated_at)
SELECT
    user_id,
    item_id,
    rating,
    rated_at
FROM sqlsim_incoming
WHERE true
ON CONFLICT (user_id, item_id) DO UPDATE SET
    {% if rule == "sum" %}
    rating = ratings.rating + excluded.rating,
    {% elif rule == "max" %}
    rating = greatest(ratings.rating, excluded.rating),
    {% else %}
    rating = excluded.rating,
    {% endif %}
    {% if rule in ("sum", "max") and not is_redated %}
    -- The value now rests on both rows, so it dates from the later.
    rated_at = coalesce(greatest(ratings.rated_at, excluded.rated_at), ratings.rated_at, excluded.rated_at)
    {% else %}
    rated_at = excluded.rated_at
    {% endif %}
{% if rule == "latest" %}
WHERE coalesce(excluded.rated_at >= ratings.rated_at, true)
{% endif %}
