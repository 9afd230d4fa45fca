-- The known ratings that the requests can draw on.
SELECT * FROM _expected_ratings
WHERE rater IN (SELECT rater FROM _requests)
