"""A model's tables: its links, its items and its settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlsim.build.fitting import fit
from sqlsim.build.jobs import Draft, Job, Report
from sqlsim.engines.base import Database
from sqlsim.models.model import Fit, Model
from sqlsim.query.plans import ListPlan
from sqlsim.routes.choosing import check_route, for_many
from sqlsim.routes.database import Route
from sqlsim.source.checks import refuse_as_target
from sqlsim.source.dataset import Dataset, locate
from sqlsim.source.outsized import outsized_hints
from sqlsim.source.source import Attributes, Source
from sqlsim.store import catalog
from sqlsim.store.publishing import Content
from sqlsim.store.tables import KIND, StoredTable


def build(
    db: Database, source: Source, model: Model, name: str, k: int, route: str | None
) -> Report:
    before = db.remembering()
    found = locate(before, source, model.reads_time, model.inputs)
    origin = Dataset(db, found.schema, found.attributes)
    check_route(origin, route)
    refuse_as_target(origin, name)
    catalog.replaceable(before, name, KIND)  # before the work, and again when writing
    if source.attributes and source.attributes.cells and db.copies_out:
        source = replace(
            source, attributes=_kept(db, name, source.attributes) if origin.attributes else None
        )
    wanted = StoredTable(
        name=name, source=source, model=model, k=k, schema=origin.schema, asked_route=route
    )
    return ModelJob(db, wanted, origin).run(origin)


def _kept(db: Database, name: str, of_a_frame: Attributes) -> Attributes:
    """A refresh has no data frame to read, and the record is read too often to hold one."""
    from sqlsim.build.signals import keep

    with db.transaction():
        catalog.discard(db, table := catalog.companion(name, catalog.ATTRIBUTES))
        return Attributes(query=keep(db, table, of_a_frame.cells))


class ModelJob(Job[StoredTable]):
    def has_same_layout(self) -> bool:
        has_all = self.wanted.companions.keys() >= {catalog.ITEMS, catalog.SETTINGS}
        return has_all and self.wanted.schema == self.origin.schema

    @contextmanager
    def draft(self, rows: Dataset) -> Iterator[Draft]:
        wanted, model = replace(self.wanted, schema=self.origin.schema), self.wanted.model
        with for_many(rows, model.of, model.formula, wanted.asked_route) as route:
            record = replace(wanted, route=route.name, inputs=self.inputs(route.data))
            with fit(route, model, wanted.k) as fitted:
                record = replace(record, model=fitted.model, liked=fitted.liked)
                hints = outsized_hints(fitted.outsized, self.origin)
                yield Draft(record, self._contents(route, fitted), route.declined, hints)

    def _contents(self, route: Route, fitted: Fit) -> dict[str, Content]:
        schema, double, voting = self.origin.schema, self.db.dialect.double, fitted.model.voting
        ids = schema.ids(fitted.model.of).declared
        links = {"id": ids, "neighbour_id": ids, "score": double}
        links |= {"overlap": "INTEGER", "rank": "INTEGER"}
        items = {"item_id": schema.item.declared, "score": double, "rank": "INTEGER"}
        items |= {"bonus": double, "rise": double} if voting.fills else {}
        settings = {"format": "INTEGER"} | dict.fromkeys([*dict(voting.settings), "liked"], double)
        chosen = route.constants("settings", ListPlan(voting=voting, liked=fitted.liked))
        contents = {
            KIND: Content(links, fitted.links),
            catalog.ITEMS: Content(items, fitted.items),
            catalog.SETTINGS: Content(settings, chosen),
        }
        if fitted.further is not None:
            further = {"id": ids, "link_set": "INTEGER", "neighbour_id": ids, "score": double}
            signals = {"event_number": "INTEGER", "link_set": "INTEGER"}
            signals |= {"kind": self.db.dialect.text, "strength": double, "memory": double}
            rows = route.constants("signals.signals", ListPlan(voting=voting))
            contents[catalog.LINKS] = Content(further, fitted.further)
            contents[catalog.SIGNALS] = Content(signals | {"hides": "INTEGER"}, rows)
        return contents
