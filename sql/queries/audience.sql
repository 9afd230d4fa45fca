-- The users in blocks of about ten million votes, which bounds the memory that one block takes.
SELECT
    {{ user_key }} AS user_id,
    floor(sum(count(*)) OVER (ORDER BY {{ user_key }} ASC) * {{ k }} / 1e7) AS block
FROM _source
WHERE {{ user_key }} {{ users }}
GROUP BY {{ user_key }}
