"""A similarity whose top k are kept in a table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sqlsim.api.similarity import Similarity
from sqlsim.compute.build import Report
from sqlsim.compute.neighbourhood import Neighbourhood
from sqlsim.compute.refresh import refresh
from sqlsim.engines.base import Database, Row
from sqlsim.models.parameters import count
from sqlsim.query.renderer import Parameter, Statement, render
from sqlsim.results import Neighbour, RankedNeighbour, Rows
from sqlsim.source.origin import Origin
from sqlsim.store import catalog, status
from sqlsim.store.tables import StoredTable

if TYPE_CHECKING:
    from sqlalchemy import FromClause


class StoredSimilarity(Similarity):
    """Answers from the table, and from today's rows where the table's k runs out."""

    def __init__(self, db: Database, stored: StoredTable, report: Report | None = None) -> None:
        self._db, self.report = db, report
        self._adopt(stored)

    def _adopt(self, stored: StoredTable) -> None:
        super().__init__(Origin(self._db, stored.spec), stored.definition)
        self._stored, self._table = stored, self._db.dialect.quote(stored.name)
        self.name, self.k = stored.name, stored.k
        self._lookup = self._select(limit=Parameter("k"))

    def _catch_up(self, latest: StoredTable) -> None:
        """Another process may have rebuilt the table with another k or metric."""
        if latest.revision != self._stored.revision:
            self._adopt(latest)

    def _select(self, **context: Any) -> Statement:
        tables, seeds = {"neighbours": self._table}, Parameter("id", "=")
        return render("queries/stored_neighbours", self._db.dialect, tables, seeds=seeds, **context)

    def __repr__(self) -> str:
        return f"<StoredSimilarity {self.name!r}: top {self.k} {self.of} by {self._definition}>"

    def between(self, a: Any, b: Any) -> float | None:
        ids = self._stored.ids
        listed = self._db.rows(self._lookup, {"id": ids.inward(a), "k": self.k})
        for neighbour, score, _ in listed:
            if ids.inward(neighbour) == ids.inward(b):
                return float(score)
        if self._is_whole(listed):
            self._origin.require(self.of, [b])
            return None
        return super().between(a, b)

    def neighbours(
        self, id: Any, k: int | None = 10, *, exclude: Any = None, among: Any = None
    ) -> Rows[Neighbour]:
        ids = self._stored.ids
        if k is not None and not (type(k) is int and 0 < k < 2**31):
            k = count("k", k)
        lookup = self._lookup
        if exclude is not None or among is not None:
            exclude, among = _reusable(exclude), _reusable(among)
            filters = self._origin.filters(ids, exclude, among, self._origin)
            lookup = self._select(limit=Parameter("k"), **filters)
        rows = self._db.rows(lookup, {"id": ids.inward(id), "k": k or self.k})
        if ids.converts:
            rows = [(ids.outward(neighbour), *rest) for neighbour, *rest in rows]
        if len(rows) != k:
            rows = self._completed(rows, id, k, exclude, among)
        return Rows(Neighbour._fields, map(Neighbour._make, rows))

    def _completed(
        self, rows: list[Row], id: Any, k: int | None, exclude: Any, among: Any
    ) -> list[Row]:
        listed = self._db.rows(self._lookup, {"id": self._stored.ids.inward(id), "k": 2**31 - 1})
        if self._is_whole(listed):
            return rows
        passed = [row[0] for row in listed]
        passed += [] if exclude is None else self._stored.ids.all_inward(exclude)
        more = self._live.rows(id, k=k and k - len(rows), exclude=passed, among=among)
        # Today's scores can be above stored ones that have gone stale.
        return sorted(rows + more, key=lambda row: -round(row[1], 9)) if rows else more

    def _is_whole(self, listed: list[Row]) -> bool:
        """Whether the list stops short of k. An id with no list may be new since the build."""
        self._catch_up(StoredTable.read(self._db, self.name))
        return 0 < len(listed) < self.k

    def neighbours_many(
        self, ids: Iterable[Any], k: int | None = 10, *, exclude: Any = None, among: Any = None
    ) -> Rows[RankedNeighbour]:
        kind, exclude, among = self._stored.ids, _reusable(exclude), _reusable(among)
        ranked = (
            RankedNeighbour(kind.outward(kind.inward(each)), *neighbour, rank)
            for each in dict.fromkeys([ids] if isinstance(ids, str) else ids)
            for rank, neighbour in enumerate(
                self.neighbours(each, k, exclude=exclude, among=among), 1
            )
        )
        return Rows(RankedNeighbour._fields, ranked)

    def selectable(self, id: Any = None, k: int | None = None) -> FromClause:
        """The table, or one id's best k from it, for SQLAlchemy."""
        from sqlsim.source import selects

        ids = self._stored.ids
        table = selects.table(self.name, ids)
        conditions = [] if id is None else [table.c.id == ids.outward(ids.inward(id))]
        conditions += [] if k is None else [table.c.rank <= count("k", k)]
        return table.select().where(*conditions).subquery() if conditions else table

    def refresh(self) -> Report:
        """Make the table equal to a fresh build, rewriting only the rows that differ."""
        stored, self.report = refresh(self._db, self.name)
        self._catch_up(stored)
        return self.report

    def is_stale(self) -> bool:
        """Whether the ratings have changed since the last build or refresh."""
        return status.is_stale(self._db, StoredTable.read(self._db, self.name))

    def drop(self) -> None:
        catalog.drop(self._db, self.name)

    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(
            self._origin, self._definition, self.k, self._table, self._stored.liked
        )


def _reusable(ids: Any) -> Any:
    """A generator would be empty by the time that the live query needs it."""
    return list(ids) if hasattr(ids, "__next__") else ids
