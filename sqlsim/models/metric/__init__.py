"""Read a metric's SQL file, and reduce it with its parameters to a formula."""
