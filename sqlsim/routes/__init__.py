"""Where work on many entities runs: in the database, in SQL on a snapshot, or in the kernel."""
