"""One small backend for each engine, behind `Database`."""
