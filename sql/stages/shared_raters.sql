-- The {{ raters }} of the id that is asked about.
SELECT rater FROM _source
WHERE id {{ seeds }}
