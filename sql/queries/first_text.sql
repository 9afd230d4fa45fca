-- A rating that is there, but is no number.
SELECT source.{{ source.rating | quote }} FROM {{ source.relation }} AS source
WHERE source.{{ source.rating | quote }} <> '' AND {{ source.rating_sql(dialect) }} IS NULL
LIMIT 1
