"""Make stored tables and keep them fresh: read a snapshot, fit a model, publish."""
