"""A model's tables: its links, its items and its settings."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlsim.build.fitting import fit
from sqlsim.build.jobs import Draft, Job, Report
from sqlsim.engines.base import Database
from sqlsim.lazy import cached_property
from sqlsim.models.model import Fit, Model
from sqlsim.query.plans import ListPlan
from sqlsim.routes.choosing import check_route, for_many
from sqlsim.routes.database import Route
from sqlsim.source.checks import refuse_as_target
from sqlsim.source.dataset import Dataset, locate
from sqlsim.source.outsized import outsized_hints
from sqlsim.source.source import Source
from sqlsim.store import catalog
from sqlsim.store.publishing import Content
from sqlsim.store.scope import Scope, scope_of
from sqlsim.store.tables import KIND, Built, StoredTable


def build(
    db: Database, source: Source, model: Model, name: str, k: int, route: str | None
) -> Report:
    started, job = time.perf_counter(), ModelJob(db, source, model, name, k, route)
    check_route(job.origin, route)
    refuse_as_target(job.origin, name)
    catalog.replaceable(db, name, KIND)  # before the work, and again when writing
    return job.run(job.origin, started)


@dataclass
class ModelJob(Job):
    db: Database
    source: Source
    model: Model
    name: str
    k: int
    route: str | None

    @classmethod
    def again(cls, db: Database, built: StoredTable) -> Job:
        return cls(db, built.source, built.model, built.name, built.k, built.asked_route)

    @cached_property
    def origin(self) -> Dataset:
        return locate(self.db, self.source, self.model.reads_time)

    def scope(self) -> Scope:
        return scope_of(self.db, self.source)

    def has_same_layout(self, built: Built) -> bool:
        has_all = built.companions.keys() >= set(catalog.COMPANIONS)
        return has_all and isinstance(built, StoredTable) and built.schema == self.origin.schema

    @contextmanager
    def draft(self, rows: Dataset) -> Iterator[Draft]:
        scope = self.scope()
        with for_many(rows, self.model.of, self.model.formula, self.route) as route:
            inputs = self.inputs(route.data)
            with fit(route, self.model, self.k) as fitted:
                record = StoredTable(
                    name=self.name,
                    source=self.source,
                    model=fitted.model,
                    k=self.k,
                    liked=fitted.liked,
                    route=route.name,
                    inputs=inputs,
                    scope=scope,
                    schema=self.origin.schema,
                    asked_route=self.route,
                )
                hints = outsized_hints(fitted.outsized, self.origin)
                yield Draft(record, self._contents(route, fitted), route.declined, hints)

    def _contents(self, route: Route, fitted: Fit) -> dict[str, Content]:
        schema, double, voting = self.origin.schema, self.db.dialect.double, fitted.model.voting
        ids = schema.ids(self.model.of).declared
        links = {"id": ids, "neighbour_id": ids, "score": double}
        links |= {"overlap": "INTEGER", "rank": "INTEGER"}
        items = {"item_id": schema.item.declared, "score": double, "rank": "INTEGER"}
        items |= {"bonus": double, "rise": double} if voting.fills else {}
        settings = {"format": "INTEGER"} | dict.fromkeys([*dict(voting.settings), "liked"], double)
        chosen = route.data.sql("settings", ListPlan(voting=voting, liked=fitted.liked))
        return {
            KIND: Content(links, fitted.links),
            catalog.ITEMS: Content(items, fitted.items),
            catalog.SETTINGS: Content(settings, route.result([chosen])),
        }
