-- Every trained item, and the bits of surprise in finding that a user has it.
SELECT rater AS item_id, log2((SELECT count(DISTINCT id) FROM _source) / count(DISTINCT id)) AS bits
FROM _source
GROUP BY rater
