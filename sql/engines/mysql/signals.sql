-- MySQL's own steps of signals.sql.
WITH

_browsing AS (
    {{ default() }}
    {% if user and source.user.merges %}
        -- This lets the index find them, among other spellings.
        AND user_as_indexed = {{ source.user.as_indexed(user) }}
    {% endif %}
)
