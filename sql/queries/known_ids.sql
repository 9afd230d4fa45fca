SELECT DISTINCT id FROM _source
WHERE id {{ seeds }}
