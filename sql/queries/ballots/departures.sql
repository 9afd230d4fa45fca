SELECT rater, id, (rating - centre) / unit AS departure FROM _expected_ratings
