"""Rough speeds on two cores, by route, from which work is forecast."""

JOINED_ROWS_A_SECOND = {"sql": 50e6, "kernel": 2e9}
RANKED_ROWS_A_SECOND = {"sql": 3e6, "kernel": 40e6}  # where each overlap is sorted
