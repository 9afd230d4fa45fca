{# The user's rows under our names: id is what is compared, and rater is the other axis. #}
{% set inline = true %}
{% set id = source.ids(of).sql(dialect) %}
{% set rater = source.ids(opposite(of)).sql(dialect) %}
{% set rating = source.rating_sql(dialect) %}
{% if rating and source.rating_may_be_text and not step %}
{# Text becomes a number in a step of its own, so that the test of that number stays short. #}
SELECT * FROM {{ ref("source", step="parsed") }}
WHERE {{ usable("rating") }}
{% else %}
SELECT
    {{ id }} AS id,
    {{ rater }} AS rater,
    {% if source.reads_time %}
    {# The plus keeps a sqlite3 connection's own converters off the column. #}
    {{ "+" if dialect.loose_types }}source.{{ source.time | quote }} AS rated_at,
    {% endif %}
    {{ rating if step else double(rating or 1) }} AS rating
FROM {{ source.relation }} AS source
{% if not source.clean %}
WHERE
    {{ id }} IS NOT NULL
    AND {{ rater }} IS NOT NULL
    {% if rating and not step %}
    AND {{ usable(rating if dialect.loose_types else double(rating)) }}
    {% endif %}
{% endif %}
{% endif %}
