"""Turn the files in sql/ into statements for one engine."""
