SELECT id, rater FROM _requests
WHERE id IS NOT NULL AND rater IS NOT NULL
