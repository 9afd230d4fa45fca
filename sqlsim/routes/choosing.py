"""The one decision of where work runs: in the user's database, on a snapshot, or in the kernel."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, get_args

from sqlsim.errors import Error, Option, unknown
from sqlsim.query.formula import Formula
from sqlsim.routes.database import Route, RouteName
from sqlsim.routes.speeds import JOINED_ROWS_A_SECOND
from sqlsim.source.checks import refuse_repeats
from sqlsim.source.dataset import Dataset
from sqlsim.source.snapshot_cache import SnapshotCache, snapshot_of
from sqlsim.source.times import refuse_unordered_times

if TYPE_CHECKING:
    from sqlsim.source.snapshot import Snapshot

ROUTES: tuple[RouteName, ...] = get_args(RouteName)
TOO_FEW_TO_COPY = 2_000  # rows, for one entity's neighbours
FEW_RATINGS = 5_000  # for the kernel
SQL_SECONDS_A_RATING = 5e-6  # roughly, on two cores


@contextmanager
def for_many(
    origin: Dataset,
    of: str,
    formula: Formula | None,
    asked: str | None = None,
    cache: SnapshotCache | None = None,
) -> Iterator[Route]:
    """For the joins of many entities or users. `formula` is the metric to work out, if any."""
    # Without a formula there is a solver to run, which needs the rows at hand.
    with for_reading(origin, asked == "database" and bool(formula), cache) as data:
        yield _route(data, of, formula, asked)


@contextmanager
def for_reading(
    origin: Dataset, in_place: bool, cache: SnapshotCache | None = None
) -> Iterator[Dataset]:
    """For a pass over all the rows: a snapshot, if they can be copied."""
    with nullcontext() if in_place else snapshot_of(origin, cache) as snapshot:
        if snapshot:
            snapshot.check_times()
        else:
            refuse_unordered_times(origin)
            refuse_repeats(origin)
        yield snapshot or origin


def for_one(
    origin: Dataset, formula: Formula, cache: SnapshotCache | None
) -> AbstractContextManager[Dataset]:
    """For one entity's neighbours, which few metrics need all the rows for."""
    if formula.of_words:
        from sqlsim.source.inputs import words_alone

        return words_alone(origin)
    db, schema = origin.db, origin.schema  # which, in a snapshot, merges repeats
    is_slow = formula.has_biases or (formula.needs_everything and db.dialect.indexed)
    beyond_few = f"SELECT 1 FROM {schema.relation} AS source LIMIT 1 OFFSET {TOO_FEW_TO_COPY}"
    if db.copies_out and (is_slow or schema.max_per_user) and db.rows(beyond_few):
        return for_reading(origin, False, cache)
    refuse_repeats(origin)
    return nullcontext(origin)


def _route(data: Dataset, of: str, formula: Formula | None, asked: str | None) -> Route:
    from sqlsim.source.snapshot import Snapshot

    if not isinstance(data, Snapshot):
        return Route(data)
    from sqlsim.routes.sql import SqlRoute

    if asked in ("sql", "database"):
        return SqlRoute(data)
    compared = data.words if formula and formula.of_words else None
    if declined := _why_not_kernel(compared or data, of, formula, asked):
        return SqlRoute(data, declined)
    from sqlsim.routes.kernel import KernelRoute

    return KernelRoute(data)


def _why_not_kernel(
    data: Snapshot, of: str, formula: Formula | None, asked: str | None
) -> str | None:
    from sqlsim.kernel import readiness
    from sqlsim.kernel.recipe import Recipe
    from sqlsim.kernel.syntax import Unsupported
    from sqlsim.source.columns import has_plain_ids

    if formula and formula.within:
        return "A metric of order joins too few rows to need the kernel."
    if asked != "kernel":
        if len(data.copied) < FEW_RATINGS:
            return "Plain SQL does so little work sooner."
        to_start, saving = readiness.start_seconds(), len(data.copied) * SQL_SECONDS_A_RATING
        if to_start == float("inf"):
            return readiness.obstacle()
        if saving < to_start and not readiness.repays(saving + _sql_seconds(data.joined_rows(of))):
            return "Plain SQL does this work sooner than the kernel could start."
    if not has_plain_ids(data.copied):
        return "The kernel needs rows whose ids are integers, text or bytes."
    try:
        if formula:
            Recipe.of(formula)
    except Unsupported as reason:
        return str(reason)
    return readiness.obstacle()


def check_route(here: Dataset, asked: str | None) -> None:
    if asked not in (None, *ROUTES):
        raise unknown("route", asked, ROUTES)
    if asked not in (None, "database") and not here.db.copies_out:
        only = f"On {here.db.dialect.name} the only route is 'database'. Leave out "
        raise Error(only, Option("route"), ".")
    if asked == "kernel":
        from sqlsim.kernel import readiness

        if obstacle := readiness.obstacle():
            raise Error(f"{obstacle}. Install the fast extra, or use ", Option("route", "sql"), ".")


def build_seconds(joined_rows: float) -> float:
    """A forecast, by the quicker route that is installed."""
    from sqlsim.kernel import readiness

    by_kernel = readiness.start_seconds() + joined_rows / JOINED_ROWS_A_SECOND["kernel"]
    return min(_sql_seconds(joined_rows), by_kernel)


def _sql_seconds(joined_rows: float) -> float:
    return joined_rows / JOINED_ROWS_A_SECOND["sql"]
