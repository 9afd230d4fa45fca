SELECT id, rater FROM _source
GROUP BY id, rater
HAVING count(*) > 1
LIMIT 1
