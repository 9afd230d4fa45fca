SELECT id FROM _source
GROUP BY id
ORDER BY count(*) DESC, {{ ascending("id", of) }}
LIMIT {{ limit }}
