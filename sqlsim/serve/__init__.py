"""Answer questions: neighbours, lists and predictions, live or from a stored table."""
