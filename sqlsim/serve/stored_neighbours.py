"""Neighbours from a stored table, completed from today's rows where its k runs out."""

from collections import defaultdict
from typing import Any

from sqlsim.engines.base import Database, Row
from sqlsim.query.plans import SimilarityPlan
from sqlsim.query.renderer import changed
from sqlsim.serve.links import LiveLinks
from sqlsim.serve.neighbours import live_neighbours
from sqlsim.source.checks import require_ids
from sqlsim.source.dataset import Dataset, Values
from sqlsim.source.filters import Filters, Selection
from sqlsim.source.snapshot_cache import SnapshotCache
from sqlsim.store.tables import StoredTable

FILTERED_DEPTH = 2  # times k: how far down its list most ids find enough that pass a filter


class Lookup:
    """For one revision of a table. It reads the source only to complete a list."""

    def __init__(self, db: Database, stored: StoredTable, cache: SnapshotCache) -> None:
        self.stored, self._cache, self._k, self._ids = stored, cache, stored.k, stored.ids
        self._data = Dataset(db, stored.schema)
        self._plan = SimilarityPlan(stored.model.of, tables=stored.tables(db))
        self._plain = ""

    def filters(self, among: Any, exclude: Any) -> Filters:
        return Filters.of(self._data, self._plan.of, among, exclude)

    def neighbours(
        self, id: Any, k: int | None, filters: Filters, complete: bool | None
    ) -> list[Row]:
        """(neighbour, score, overlap), best first."""
        rows = self._listed(id, k, filters)
        if filters and complete is None:
            self._require([] if rows else [id])
        return self._completed(id, rows, k, filters, complete)

    def _require(self, seeds: list[Any]) -> None:
        """Ids that a filter left with nothing are refused only if they are unknown."""
        if seeds and self.stored.model.formula:
            listed = self._lists(map(self._ids.inward, seeds), 1, Filters())
            if unlisted := [each for each in seeds if self._ids.inward(each) not in listed]:
                self._live(unlisted)

    def _completed(
        self, id: Any, rows: list[Row], k: int | None, filters: Filters, complete: bool | None
    ) -> list[Row]:
        if complete is None:  # most filters leave a list short, so that has to be cheap
            complete = not filters
        if len(rows) == k or not (complete and self.stored.model.formula):
            return rows
        listed = self._listed(id, None, Filters()) if filters else rows
        if 0 < len(listed) < self._k:
            return rows
        live = self._live([] if listed else [id])
        passed = Selection(
            self._data, self._plan.of, self._ids.all_inward(row[0] for row in listed)
        )
        more = live_neighbours(live, [id], k and k - len(rows), filters.without(passed))
        # Today's scores can be above stored ones that have gone stale.
        return sorted(rows + more, key=lambda row: -round(row[1], 9)) if rows else more

    def between(self, a: Any, b: Any, complete: bool) -> float | None:
        listed, wanted = self._listed(a, None, Filters()), self._ids.inward(b)
        for neighbour, score, _ in listed:
            if self._ids.inward(neighbour) == wanted:
                return float(score)
        if not (complete and self.stored.model.formula):
            return None
        live = self._live([a, b])
        rows = [] if 0 < len(listed) < self._k else live_neighbours(live, [a, b])
        return rows[0][1] if rows else None

    def lists(
        self, seeds: list[Any], k: int | None, filters: Filters, complete: bool | None
    ) -> list[Row]:
        """(id, neighbour, score, overlap, rank), in the order of the seeds."""
        ids = self._ids
        held = {ids.inward(each): each for each in seeds}
        depth = k and min(k * FILTERED_DEPTH if filters else k, self._k)
        found = self._lists(held, depth, filters)
        short = [id for id in held if len(found.get(id, ())) < (k or 0)]
        if short and filters and depth != self._k:
            found |= self._lists(short, None, filters)
        if filters and complete is None:
            self._require([given for id, given in held.items() if id not in found])
        for id, given in held.items():
            found[id] = self._completed(given, found.get(id, [])[:k], k, filters, complete)
        return [(ids.outward(id), *row, at) for id in held for at, row in enumerate(found[id], 1)]

    def _lists(self, held: Any, depth: int | None, filters: Filters) -> dict[Any, list[Row]]:
        ids, plan = self._ids, self._filtered(filters, seeds=self._data.one_of(held), k=depth)
        found: dict[Any, list[Row]] = defaultdict(list)
        for id, neighbour, score, overlap, _ in self._data.rows("stored.lists", plan):
            found[id].append((ids.outward(neighbour), score, overlap))
        return {ids.inward(id): rows for id, rows in found.items()}

    def _listed(self, id: Any, k: int | None, filters: Filters) -> list[Row]:
        ids, values = self._ids, Values(self._data.db)
        seed, limit = values.add("id", ids.inward(id)), values.add("k", k or self._k)
        if filters or not values.binds:
            rows = self._data.db.rows(self._query(seed, limit, filters), values)
        else:  # where making the query would take longer than running it
            self._plain = self._plain or self._query(seed, limit, filters)
            rows = self._data.db.rows(self._plain, values)
        return [(ids.outward(each), *rest) for each, *rest in rows] if ids.converts else rows

    def _query(self, seed: str, limit: str, filters: Filters) -> str:
        plan = self._filtered(filters, seeds=f"= {seed}", limit=limit)
        return self._data.sql("stored.nearest", plan)

    def _filtered(self, filters: Filters, **more: object) -> SimilarityPlan:
        (among, exclude), probed = filters.on(self._data), filters.probed(self._data)
        return changed(self._plan, among=among, exclude=exclude, probed=probed, **more)

    def _live(self, perhaps_unknown: list[Any]) -> LiveLinks:
        """An id with no list may be new. One that is unknown is refused before any copy is made."""
        stored = self.stored
        live = LiveLinks.of(self._data.db, stored.source, stored.model, stored.k, self._cache)
        if perhaps_unknown and not stored.model.inputs:  # or else it may have only attributes
            require_ids(live.origin, self._plan.of, perhaps_unknown)
        return live
