SELECT * FROM _votes
