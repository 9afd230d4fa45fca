"""Rough speeds on two cores, for choosing a route and for forecasts."""

from importlib.util import find_spec

JOINED_ROWS_A_SECOND = {"sql": 50e6, "kernel": 2e9}
VOTES_A_SECOND = 8e6  # by plain SQL, in ranked lists or in predictions
KERNEL_START_SECONDS = 0.6  # importing Numba, and loading its cached code


def has_kernel() -> bool:
    return find_spec("numba") is not None


def seconds(joined_rows: float) -> dict[str, float]:
    """How long each route that is installed would take over a self-join of this size."""
    routes = {"sql": joined_rows / JOINED_ROWS_A_SECOND["sql"]}
    if has_kernel():
        routes["kernel"] = KERNEL_START_SECONDS + joined_rows / JOINED_ROWS_A_SECOND["kernel"]
    return routes
