"""Neighbours that are kept in a table: a metric's, or a recommender's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from sqlsim.api.queryable import Queryable
from sqlsim.api.ranker import optional_count, reusable, several
from sqlsim.api.similarity import Similarity, metric_of
from sqlsim.engines.base import Database
from sqlsim.models.model import Model
from sqlsim.models.parameters import count
from sqlsim.output.extras import optional
from sqlsim.query.plans import SimilarityPlan
from sqlsim.results import Neighbour, RankedNeighbour, Rows
from sqlsim.serve.links import Links, LiveLinks, StoredLinks
from sqlsim.serve.stored_neighbours import Lookup
from sqlsim.source.dataset import Dataset
from sqlsim.source.snapshot_cache import SnapshotCache
from sqlsim.source.source import Source
from sqlsim.store import catalog
from sqlsim.store.reader import Reader

if TYPE_CHECKING:
    from sqlalchemy import FromClause

    from sqlsim.build.jobs import Report
    from sqlsim.output.frame import Sparse

T = TypeVar("T")


class Stored(Queryable):
    """Answers from the table as it is now, whoever last built it."""

    def __init__(
        self, db: Database, reader: Reader[Lookup], cache: SnapshotCache, report: Report | None
    ) -> None:
        self._db, self._reader, self._cache = db, reader, cache
        self.name: str = reader.name
        self.report = report  # of this object's last build or refresh

    def _model(self) -> Model:
        return self._reader.current().stored.model

    def _source(self) -> Source:
        return self._reader.last_seen.source

    def _links(self) -> Links:
        return StoredLinks(self._db, self._reader.current().stored, self._cache)

    def _answer(self, question: Callable[[Links], T]) -> T:
        return self._reader.answer(
            lambda table: question(StoredLinks(self._db, table.stored, self._cache))
        )

    @contextmanager
    def _scores(self, k: int | None) -> Iterator[tuple[Database, str]]:
        stored = self._reader.current().stored
        plan = SimilarityPlan(stored.model.of, k=k, tables=stored.tables(self._db))
        yield self._db, Dataset(self._db, stored.schema).sql("stored.lists", plan)

    def __repr__(self) -> str:
        stored, kind = self._reader.last_seen, type(self).__name__
        return f"<{kind} {self.name!r}: top {stored.k} {stored.model.of} by {stored.model}>"

    @property
    def k(self) -> int:
        """How many neighbours of each id the table holds, at most."""
        return self._reader.current().stored.k

    def between(self, a: Any, b: Any, *, complete: bool = True) -> float | None:
        """The score of `b` as a neighbour of `a`, or None."""
        return self._reader.answer(lambda table: table.between(a, b, complete))

    def neighbours(
        self,
        id: Any,
        k: int | None = 10,
        *,
        exclude: Any = None,
        among: Any = None,
        complete: bool | None = None,
    ) -> Rows[Neighbour]:
        """The best k, or all for None. Filters choose among those that the table holds."""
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
        complete: bool | None = None,
    ) -> Rows[RankedNeighbour]:
        """The best k of each of several ids, in one query."""
        seeds, k = several(ids), optional_count(k)
        exclude, among = reusable(exclude), reusable(among)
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

    def to_arrow(self) -> Any:
        """The whole table: id, neighbour_id, score, overlap and rank."""
        from sqlsim.output.export import fetched

        with self._scores(None) as (db, sql):
            return fetched(db, f"SELECT * FROM ({sql}) AS lists ORDER BY id ASC, lists.rank ASC")

    def to_pandas(self) -> Any:
        optional("pandas")
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        return optional("polars").from_arrow(self.to_arrow())

    def to_scipy(self) -> Sparse:
        """A square matrix of the scores, with the id of each row and of each column.

        >>> matrix, ids, _ = top.to_scipy()
        """
        from sqlsim.output.frame import sparse

        return sparse(self.to_arrow(), is_square=True)

    def refresh(self, *, force: bool = False) -> Report:
        """Bring the table, and the lists made from it, up to date with the ratings.

        An empty source, as in the middle of a reload, is refused unless `force` is set.

        >>> top.refresh().rows_written
        """
        from sqlsim.build.refresh import refresh

        self.report, *_ = refresh(self._db, self.name, force)
        return self.report

    def is_stale(self) -> bool:
        """Whether the ratings have changed since the last build or refresh."""
        from sqlsim.build.refresh import is_stale

        return is_stale(self._db, self._reader.current().stored)

    def drop(self) -> None:
        """Remove the table."""
        catalog.drop(self._db, self.name)


class StoredRecommender(Stored):
    """A recommender's tables. It has no metric to explain a score or to predict a rating by."""


class StoredSimilarity(Stored, Similarity):
    """Where its k runs out, neighbours come from today's rows if `complete` is True.

    By default they do so only for a call with no filter.
    """

    def _live(self) -> LiveLinks:
        stored = self._reader.current().stored
        return LiveLinks.of(self._db, stored.source, metric_of(stored.model), stored.k, self._cache)


def reader_of(db: Database, name: str, cache: SnapshotCache) -> Reader[Lookup]:
    return Reader(db, name, lambda stored: Lookup(db, stored, cache))
