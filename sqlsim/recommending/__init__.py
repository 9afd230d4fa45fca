"""From neighbours to predictions and ranked lists, and how good those are."""
