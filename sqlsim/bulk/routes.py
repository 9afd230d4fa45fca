"""Choose how many entities get scored."""

from sqlsim.bulk.sweep import Sweep
from sqlsim.data.snapshot import Snapshot
from sqlsim.errors import unknown
from sqlsim.metrics.definition import Definition

ROUTES = ("sql", "database")


def check_route(route: str | None) -> None:
    if route is not None and route not in ROUTES:
        raise unknown("route", route, ROUTES)


def scorer(snapshot: Snapshot, definition: Definition, route: str | None = None) -> Sweep:
    """Use it while holding the snapshot's handle: its tables are replaced by the next one's."""
    key = definition.of, repr(definition.formula), route
    return snapshot.keep("scorer", key, lambda: Sweep(snapshot, definition))
