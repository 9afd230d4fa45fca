SELECT id, rater, rating FROM _ratings
WHERE rating < 0
LIMIT 1
