SELECT * FROM _balanced_votes
