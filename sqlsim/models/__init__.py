"""What makes links: a metric, or weights that are learned."""
