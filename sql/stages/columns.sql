-- @inline
-- The source under short names: id is the {{ of[:-1] }} to compare, and rater the {{ raters[:-1] }}.
SELECT
    {{ source.ids(of).sql(dialect) }} AS id,
    {{ source.ids(raters).sql(dialect) }} AS rater,
    {% if source.reads_time %}
    {{ source.time_sql(dialect) }} AS rated_at,
    {% endif %}
    {{ source.rating_sql(dialect) }} AS rating
FROM {{ source.relation }} AS source
