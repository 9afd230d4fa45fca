"""Tables of every user's list."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlsim.build.fitting import unstored
from sqlsim.build.jobs import Draft, Job, Report
from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.models.metric.defaults import STORED_K
from sqlsim.serve.links import Links, StoredLinks
from sqlsim.serve.lists import Request, all_lists
from sqlsim.source.checks import refuse_as_target
from sqlsim.source.dataset import Dataset
from sqlsim.source.filters import Filters
from sqlsim.source.source import Source
from sqlsim.store import catalog
from sqlsim.store.publishing import Content
from sqlsim.store.scope import Scope, scope_of
from sqlsim.store.tables import ListTable, StoredTable


def write_lists(links: Links, source: Source, name: str, request: Request) -> Report:
    started, origin = time.perf_counter(), links.origin
    refuse_as_target(origin, name)
    catalog.replaceable(origin.db, name, ListTable.kind)
    if links.stored and links.stored.name.lower() == name.lower():
        raise Error(f"{name!r} holds the neighbours behind these lists. Choose another name.")
    filters = Filters.of(origin, "items", request.among, request.exclude)
    among, exclude = (
        each.query(origin) if each else None for each in (filters.among, filters.exclude)
    )
    return ListJob(links, source, name, request, among, exclude).run(origin, started)


@dataclass
class ListJob(Job):
    links: Links
    source: Source
    name: str
    request: Request
    among: str | None  # the request's filters, as queries
    exclude: str | None

    @classmethod
    def again(cls, db: Database, built: ListTable) -> Job:
        links: Links
        if built.table:
            stored = StoredTable.read(db, built.table)
            links, source = StoredLinks(db, stored), stored.source
        else:
            source = built.source
            links = unstored(built.model).of(db, source, built.model, STORED_K)
        request = Request(built.k, repeats=built.repeats, liked=built.liked)
        return cls(links, source, built.name, request, built.among, built.exclude)

    @property
    def origin(self) -> Dataset:
        return self.links.origin

    def scope(self) -> Scope:
        """A policy on the model's tables, or on what a filter reads, shapes the lists too."""
        db, stored = self.origin.db, self.links.stored
        tables = [stored.name, *stored.companions.values()] if stored else []
        return scope_of(db, self.source, self.among, self.exclude, *map(db.dialect.quote, tables))

    def inputs(self, data: Dataset) -> dict[str, str]:
        db, stored = self.origin.db, self.links.stored
        filters = " ".join(db.checksum(each) if each else "" for each in (self.among, self.exclude))
        return super().inputs(data) | {
            "links": stored.revision if stored else "",
            "filters": filters,
        }

    @contextmanager
    def draft(self, rows: Dataset) -> Iterator[Draft]:
        schema, scope = self.origin.schema, self.scope()
        request = replace(self.request, among=self.among, exclude=self.exclude)
        with self.links.for_many(rows) as links:
            record = ListTable(
                name=self.name,
                source=self.source,
                model=links.model,
                k=request.depth or 0,
                liked=request.liked,
                route=links.route.name,
                inputs=self.inputs(links.data),
                scope=scope,
                table=links.stored.name if links.stored else None,
                among=self.among,
                exclude=self.exclude,
                repeats=request.repeats,
            )
            lists = links.route.result(all_lists(links, request))
        columns = {"user_id": schema.user.declared, "item_id": schema.item.declared}
        columns |= {"score": self.origin.db.dialect.double, "rank": "INTEGER"}
        columns |= {f"because_{at}": schema.ids(links.model.of).declared for at in (1, 2, 3)}
        yield Draft(record, {record.kind: Content(columns, lists)})
