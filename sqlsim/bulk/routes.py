"""Choose how many entities get scored: by the kernel, or by plain SQL."""

import sys

from sqlsim.bulk import costs
from sqlsim.bulk.scorer import Scorer
from sqlsim.bulk.sweep import Sweep
from sqlsim.data.snapshot import Snapshot
from sqlsim.errors import Error, unknown
from sqlsim.metrics.definition import Definition

ROUTES = ("kernel", "sql", "database")
FEW_RATINGS, MANY_RATINGS = 5_000, 500_000  # outside these, the join's size does not matter


def check_route(route: str | None) -> None:
    if route is not None and route not in ROUTES:
        raise unknown("route", route, ROUTES)
    if route == "kernel" and not costs.has_kernel():
        raise Error("The kernel needs Numba. Run pip install 'sqlsim[fast]', or use route='sql'.")


def scorer(snapshot: Snapshot, definition: Definition, route: str | None = None) -> Scorer:
    """Use it while holding the snapshot's handle: its tables are replaced by the next one's."""

    def make() -> Scorer:
        wanted = route == "kernel" or (route is None and _repays_kernel(snapshot, definition.of))
        if wanted and costs.has_kernel() and _kernel_serves(snapshot, definition):
            from sqlsim.bulk.accelerated import Accelerated

            return Accelerated(snapshot, definition)
        return Sweep(snapshot, definition)

    return snapshot.keep("scorer", (definition.of, repr(definition.formula), route), make)


def _repays_kernel(snapshot: Snapshot, of: str) -> bool:
    size = len(snapshot.copied)
    if size < FEW_RATINGS or size > MANY_RATINGS or "sqlsim.kernel.search" in sys.modules:
        return size >= FEW_RATINGS
    seconds = costs.seconds(snapshot.rows("join_size", of)[0][0])
    return seconds["sql"] > min(seconds.values())


def _kernel_serves(snapshot: Snapshot, definition: Definition) -> bool:
    from sqlsim.kernel.recipe import Recipe
    from sqlsim.kernel.syntax import Unsupported

    try:
        Recipe.of(definition.formula)
    except Unsupported:
        return False
    return snapshot.has_plain_ids
