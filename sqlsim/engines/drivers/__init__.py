"""What the PostgreSQL backend needs from a driver, and an adapter for each one."""
