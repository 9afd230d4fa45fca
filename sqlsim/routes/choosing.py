"""The one decision of where work runs: in the user's database, on a copy, or in the kernel."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from sqlsim.errors import Error, Option, unknown
from sqlsim.kernel import readiness
from sqlsim.query.formula import Formula
from sqlsim.source.checks import refuse_repeats
from sqlsim.source.dataset import Dataset
from sqlsim.source.kept import SnapshotCache, copied
from sqlsim.source.times import refuse_unordered_times

if TYPE_CHECKING:
    from sqlsim.source.snapshot import Snapshot

Route = Literal["kernel", "sql", "database"]
ROUTES: tuple[Route, ...] = get_args(Route)
TOO_FEW_TO_COPY = 2_000  # rows, for one entity's neighbours
FEW_RATINGS = 5_000  # for the kernel
# Rough speeds on two cores.
SQL_SECONDS_A_RATING = 5e-6
JOINED_ROWS_A_SECOND = {"sql": 50e6, "kernel": 2e9}


class Work(NamedTuple):
    """A pass over the rows, one entity's neighbours, or the joins of many entities or users."""

    size: Literal["pass", "one", "many"]
    of: str = "users"
    formula: Formula | None = None


class Site(NamedTuple):
    place: Dataset
    route: Route
    declined: str | None = None  # why not the kernel, for work that it might have done

    @property
    def copy(self) -> Snapshot | None:
        return None if self.route == "database" else self.place  # type: ignore[return-value]


@contextmanager
def placed(
    here: Dataset, work: Work, asked: str | None = None, kept: SnapshotCache | None = None
) -> Iterator[Site]:
    """Where to do the work. A copy lasts for the block, unless it is to be `kept`."""
    with ExitStack() as stack:
        copy = None
        if asked != "database" and here.db.copies_out and _repays_a_copy(here, work):
            copy = stack.enter_context(kept.of(here) if kept else copied(here))
        if copy:
            copy.check_times()
        elif work.size != "one":  # which checks only the rows that it reads
            refuse_unordered_times(here)
        if not copy:
            refuse_repeats(here)
            yield Site(here, "database")
        elif work.size != "many" or asked == "sql":
            yield Site(copy, "sql")
        elif declined := _why_not_kernel(copy, work, asked):
            yield Site(copy, "sql", declined)
        else:
            yield Site(copy, "kernel")


def _repays_a_copy(here: Dataset, work: Work) -> bool:
    formula = work.formula
    if work.size != "one" or not formula:
        return True
    schema = here.schema  # which, on a copy, merges repeats
    slow_in_place = formula.has_biases or (formula.needs_everything and here.db.dialect.indexed)
    beyond_few = f"SELECT 1 FROM {schema.relation} AS source LIMIT 1 OFFSET {TOO_FEW_TO_COPY}"
    return bool((slow_in_place or schema.max_per_user) and here.db.rows(beyond_few))


def _why_not_kernel(copy: Snapshot, work: Work, asked: str | None) -> str | None:
    from sqlsim.kernel.recipe import Recipe
    from sqlsim.kernel.syntax import Unsupported
    from sqlsim.source.columns import has_plain_ids

    if asked != "kernel":
        size = len(copy.copied)
        to_start = readiness.start_seconds() if size >= FEW_RATINGS else 0
        spare = to_start - size * SQL_SECONDS_A_RATING
        if to_start == float("inf"):
            return readiness.obstacle()
        if size < FEW_RATINGS or (spare > 0 and spare > _sql_seconds(copy.joined_rows(work.of))):
            return "Plain SQL does so little work sooner."
    if not has_plain_ids(copy.copied):
        return "The kernel needs rows whose ids are integers, text or bytes."
    try:
        if work.formula:
            Recipe.of(work.formula)
    except Unsupported as reason:
        return str(reason)
    return readiness.obstacle()


def check_route(here: Dataset, asked: str | None) -> None:
    if asked not in (None, *ROUTES):
        raise unknown("route", asked, ROUTES)
    if asked not in (None, "database") and not here.db.copies_out:
        only = f"On {here.db.dialect.name} the only route is 'database'. Leave out "
        raise Error(only, Option("route"), ".")
    if asked == "kernel" and (obstacle := readiness.obstacle()):
        raise Error(f"{obstacle}. Install the fast extra, or use ", Option("route", "sql"), ".")


def build_seconds(joined_rows: float) -> float:
    """A forecast, by the quicker route that is installed."""
    by_kernel = readiness.start_seconds() + joined_rows / JOINED_ROWS_A_SECOND["kernel"]
    return min(_sql_seconds(joined_rows), by_kernel)


def _sql_seconds(joined_rows: float) -> float:
    return joined_rows / JOINED_ROWS_A_SECOND["sql"]
