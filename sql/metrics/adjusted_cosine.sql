-- Cosine after subtracting a mean from every rating (Sarwar et al., 2001).
-- @undefined a norm is 0
-- @param subtract = auto (auto | global_mean | user_mean | item_mean | number): what to subtract;
--     auto is the global mean when comparing users, and the user's mean when comparing items
-- @param norms = overlap (overlap | whole): take norms over the shared ratings or whole profiles
-- @bounded
-- @needs_ratings
{% if subtract == "auto" %}
SELECT rating_minus_{{ "global_mean" if of == "users" else "user_mean" }} AS value
{% elif subtract is number %}
SELECT rating - {{ subtract }} AS value
{% else %}
SELECT rating_minus_{{ subtract }} AS value
{% endif %}
FROM ratings;

{% include "metrics/cosine.sql" %}
