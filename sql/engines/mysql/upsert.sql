{# MySQL sets the columns in turn, so the time comes last. #}
{% set is_kept = "coalesce(incoming.rated_at < ratings.rated_at, false)" if rule == "latest" else "false" %}
INSERT INTO ratings (user_id, item_id, rating, rated_at)
SELECT user_id, item_id, rating, rated_at FROM sqlsim_incoming AS incoming
ON DUPLICATE KEY UPDATE
    {% if rule == "sum" %}
    rating = ratings.rating + incoming.rating,
    {% elif rule == "max" %}
    rating = greatest(ratings.rating, incoming.rating),
    {% else %}
    rating = CASE WHEN {{ is_kept }} THEN ratings.rating ELSE incoming.rating END,
    {% endif %}
    {% if rule in ("sum", "max") and not is_redated %}
    rated_at = coalesce(greatest(ratings.rated_at, incoming.rated_at), ratings.rated_at, incoming.rated_at)
    {% else %}
    rated_at = CASE WHEN {{ is_kept }} THEN ratings.rated_at ELSE incoming.rated_at END
    {% endif %}
