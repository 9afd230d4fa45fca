"""Choose how many entities get scored: by the kernel, or by plain SQL."""

import sys
from collections.abc import Callable

from sqlsim.compute import costs
from sqlsim.compute.scorer import Scorer
from sqlsim.compute.sql_scorer import Sweep
from sqlsim.errors import Error, unknown
from sqlsim.models.definition import Definition
from sqlsim.source.snapshot import Snapshot

ROUTES = ("kernel", "sql", "database")
FEW_RATINGS, MANY_RATINGS = 5_000, 500_000  # outside these, no estimate is needed


def check_route(route: str | None) -> None:
    if route is not None and route not in ROUTES:
        raise unknown("route", route, ROUTES)
    if route == "kernel" and not costs.has_kernel():
        raise Error("The kernel needs Numba. Install the fast extra, or use route='sql'.")


def scorer(snapshot: Snapshot, definition: Definition, route: str | None = None) -> Scorer:
    """Use it while holding the snapshot's handle: its tables are replaced by the next one's."""

    def sql_seconds() -> float:
        return costs.seconds(snapshot.rows("join_size", definition.of)[0][0])["sql"]

    def make() -> Scorer:
        wanted = route == "kernel" or (route is None and repays_kernel(snapshot, sql_seconds))
        if wanted and costs.has_kernel() and _kernel_serves(snapshot, definition):
            from sqlsim.compute.kernel_scorer import Accelerated

            return Accelerated(snapshot, definition)
        return Sweep(snapshot, definition)

    return snapshot.keep("scorer", (definition.of, repr(definition.formula), route), make)


def repays_kernel(snapshot: Snapshot, sql_seconds: Callable[[], float]) -> bool:
    """Whether work that takes plain SQL so long is worth starting the kernel for."""
    from sqlsim.source.columns import has_plain_ids

    size = len(snapshot.copied)
    if size < FEW_RATINGS or not (costs.has_kernel() and has_plain_ids(snapshot.copied)):
        return False
    return kernel_has_started() or size > MANY_RATINGS or sql_seconds() > costs.KERNEL_START_SECONDS


def kernel_has_started() -> bool:
    return "sqlsim.kernel.native" in sys.modules


def _kernel_serves(snapshot: Snapshot, definition: Definition) -> bool:
    from sqlsim.kernel.recipe import Recipe
    from sqlsim.kernel.syntax import Unsupported
    from sqlsim.source.columns import has_plain_ids

    try:
        Recipe.of(definition.formula)
    except Unsupported:
        return False
    return has_plain_ids(snapshot.copied)
