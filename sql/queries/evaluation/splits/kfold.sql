-- A pair is held out whole, with all of its times.
SELECT *, CASE WHEN draw % {{ folds }} = {{ fold }} THEN 'test' ELSE 'training' END AS part
FROM timeline
