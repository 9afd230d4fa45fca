"""Neighbours that are kept in a table: a metric's, or a recommender's."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from sqlsim.api.ranker import reusable
from sqlsim.api.similarity import Similarity, optional_count, several
from sqlsim.build.refresh import is_stale, refresh
from sqlsim.build.tables import Report
from sqlsim.engines.base import Database
from sqlsim.models.parameters import count
from sqlsim.results import Neighbour, RankedNeighbour, Rows
from sqlsim.serve.links import Neighbourhood
from sqlsim.serve.stored_neighbours import Lookup
from sqlsim.source.kept import SnapshotCache
from sqlsim.store import catalog
from sqlsim.store.reader import Reader

if TYPE_CHECKING:
    from sqlalchemy import FromClause

T = TypeVar("T")


class StoredSimilarity(Similarity):
    """Answers from the table as it is now, whoever last built it.

    Where a metric's k runs out, neighbours come from today's rows, unless `complete` is False.
    """

    def __init__(
        self, db: Database, name: str, kept: SnapshotCache, report: Report | None = None
    ) -> None:
        self._db, self._kept = db, kept
        self._reader = Reader(db, name, lambda stored: Lookup(db, stored, kept))
        self.name: str = self._reader.name
        self.report = report  # of this object's last build or refresh

    def _near(self) -> Neighbourhood:
        return Neighbourhood.of(self._db, self._reader.current().stored, self._kept)

    def _answer(self, question: Callable[[Neighbourhood], T]) -> T:
        return self._reader.answer(
            lambda table: question(Neighbourhood.of(self._db, table.stored, self._kept))
        )

    def __repr__(self) -> str:
        stored = self._reader.last_seen
        return (
            f"<StoredSimilarity {self.name!r}: top {stored.k} {stored.model.of} by {stored.model}>"
        )

    @property
    def k(self) -> int:
        """How many neighbours of each id the table holds, at most."""
        return self._near().k

    def between(self, a: Any, b: Any, *, complete: bool = True) -> float | None:
        return self._reader.answer(lambda table: table.between(a, b, complete))

    def neighbours(
        self,
        id: Any,
        k: int | None = 10,
        *,
        exclude: Any = None,
        among: Any = None,
        complete: bool = True,
    ) -> Rows[Neighbour]:
        k, exclude, among = optional_count(k), reusable(exclude), reusable(among)
        rows = self._reader.answer(
            lambda table: table.neighbours(id, k, table.filters(among, exclude), complete)
        )
        return Rows(Neighbour._fields, map(Neighbour._make, rows))

    def neighbours_many(
        self,
        ids: Iterable[Any],
        k: int | None = 10,
        *,
        exclude: Any = None,
        among: Any = None,
        complete: bool = True,
    ) -> Rows[RankedNeighbour]:
        seeds, k, exclude, among = (
            several(ids),
            optional_count(k),
            reusable(exclude),
            reusable(among),
        )
        rows = self._reader.answer(
            lambda table: table.lists(seeds, k, table.filters(among, exclude), complete)
        )
        return Rows(RankedNeighbour._fields, map(RankedNeighbour._make, rows))

    def selectable(self, id: Any = None, k: int | None = None) -> FromClause:
        """The table, or one id's best k from it, for SQLAlchemy."""
        from sqlsim.source import selects

        ids = self._reader.current().stored.ids
        table = selects.table(self.name, ids)
        conditions = [] if id is None else [table.c.id == ids.outward(ids.inward(id))]
        conditions += [] if k is None else [table.c.rank <= count("k", k)]
        return table.select().where(*conditions).subquery() if conditions else table

    def refresh(self, *, force: bool = False) -> Report:
        """Bring the table, and the lists made from it, up to date with the ratings.

        An empty source, as in the middle of a reload, is refused unless `force` is set.

        >>> top.refresh().rows_written
        """
        self.report, *_ = refresh(self._db, self.name, force)
        return self.report

    def is_stale(self) -> bool:
        """Whether the ratings have changed since the last build or refresh."""
        return is_stale(self._db, self._reader.current().stored)

    def drop(self) -> None:
        """Remove the table."""
        catalog.drop(self._db, self.name)
