"""Where a question gets its neighbours: from today's rows, or from a stored table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from sqlsim.build.fitting import Fit, fit
from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.lazy import cached_property
from sqlsim.models.model import Model
from sqlsim.query.plans import Plan
from sqlsim.routes.choosing import Site, Work, placed
from sqlsim.routes.scorer import scorer_at
from sqlsim.source.dataset import Dataset, locate
from sqlsim.source.kept import SnapshotCache
from sqlsim.source.source import Source
from sqlsim.store.tables import StoredTable

if TYPE_CHECKING:
    import pyarrow as pa

    from sqlsim.source.snapshot import Snapshot

FEW_SEEDS = 1000  # more are served by copying the whole of a stored table


@dataclass(frozen=True)
class Neighbourhood:
    """It lasts for one call."""

    db: Database
    source: Source
    model: Model
    k: int  # of each list that ranked lists are made from
    kept: SnapshotCache | None = None
    stored: StoredTable | None = None
    fit: Fit | None = None  # of a recommender that is not stored

    @classmethod
    def of(
        cls, db: Database, stored: StoredTable, kept: SnapshotCache | None = None
    ) -> Neighbourhood:
        return cls(db, stored.source, stored.model, stored.k, kept, stored)

    @cached_property
    def here(self) -> Dataset:
        """A stored table knows its source's schema, unless it is older than its table of items."""
        if self.stored and self.stored.companions:
            return Dataset(self.db, self.stored.schema)
        return locate(self.db, self.source, with_time=bool(self.model.learned))

    def live(self) -> Neighbourhood:
        return Neighbourhood(self.db, self.source, self.model, self.k, self.kept)

    def for_one_seed(self) -> AbstractContextManager[Site]:
        return placed(self.here, Work("one", self.model.of, self.model.formula), kept=self.kept)

    def for_one_list(self) -> AbstractContextManager[Site]:
        return nullcontext(Site(self.here, "database")) if self.stored else self.for_many()

    def for_many(self, rows: Dataset | None = None) -> AbstractContextManager[Site]:
        """`rows` is a copy that has already been made."""
        formula = None if self.stored else self.model.formula
        return placed(rows or self.here, Work("many", self.model.of, formula), kept=self.kept)

    def ready(self, site: Site) -> Neighbourhood:
        """A recommender with no table has to learn first. A copy keeps what it has learned."""
        if self.stored or self.fit or self.model.formula:
            return self
        if not site.copy:
            raise Error("These ratings cannot be copied, so the recommender has to be built first.")

        def learn() -> Fit:
            with fit(site, self.model, self.k) as learnt:
                return learnt

        learnt = site.copy.keep("fit", str(self.model), learn)
        return replace(self, model=learnt.model, fit=learnt)

    def plan(self) -> Plan:
        """For a query in the user's database. With no table, it computes the neighbours itself."""
        model, stored = self.model, self.stored
        return Plan(
            model.of,
            None if stored else model.formula,
            stored.tables(self.db) if stored else {},
            k=self.k,
            liked=known.liked if (known := stored or self.fit) else None,
            tuning=model.tuning,
            learned=model.learned,
        )

    def tables(self, site: Site, seeds: str | None) -> Mapping[str, str]:
        """The tables that hold the seeds' top k at a site. None is every entity."""
        copy = site.copy
        if not copy:
            return self.plan().tables
        found: Any = self.fit and {"neighbours": self.fit.lists, "popularity": self.fit.items}
        if self.stored:
            found = self._stored_rows(copy, seeds)
        if not found:
            scorer = scorer_at(site, self.model)
            found = {"neighbours": scorer.best(self.k, scorer.ids(seeds) if seeds else None)}
        for stage, rows in found.items():
            copy.db.register(f"given_{stage}", rows)
        return {
            stage: f"given_{stage}" if len(rows) else self._no_rows(copy, stage)
            for stage, rows in found.items()
        }

    def whole_lists(self, site: Site, seeds: str) -> Iterator[tuple[str, Mapping[str, str]]]:
        """All the neighbours there are, a block at a time, each with a condition for its seeds."""
        if self.stored or not site.copy:
            yield seeds, self.tables(site, seeds)
            return
        scorer = scorer_at(site, self.model)
        for block in scorer.whole_lists(scorer.ids(seeds)):
            site.copy.db.register("block", block)
            yield "IN (SELECT id FROM block)", {"neighbours": "block"}

    def _stored_rows(self, copy: Snapshot, seeds: str | None) -> dict[str, pa.Table]:
        plan = Plan(self.model.of, tables=self.plan().tables)
        if seeds:
            known = copy.sql("queries/known_ids", Plan(self.model.of, seeds=seeds))
            if len(ids := copy.db.rows(f"{known} LIMIT {FEW_SEEDS}")) < FEW_SEEDS:
                plan = replace(plan, seeds=self.here.one_of(each for (each,) in ids))
        found = {"neighbours": self.here.export("queries/stored_lists", plan)}
        if self.model.learned:
            items = plan.tables["popularity"]
            found["popularity"] = self.db.export(f"SELECT * FROM {items} AS items")
        return found

    def _no_rows(self, copy: Snapshot, stage: str) -> str:
        """An empty export has no types."""
        ids = copy.sql("queries/known_ids", Plan(self.model.of, seeds="IS NULL"))
        named = (
            "id, id AS neighbour_id, 0 AS overlap"
            if stage == "neighbours"
            else "id AS item_id, 0e0 AS bonus, 1e0 AS rise"
        )
        return f"(SELECT {named}, 0e0 AS score, 0 AS rank FROM ({ids}))"
