"""Tables of every user's list."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

from sqlsim.build.fitting import unstored
from sqlsim.build.jobs import Draft, Job, Report
from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.models.metric.defaults import STORED_K
from sqlsim.serve.links import Links, StoredLinks
from sqlsim.serve.lists import Request, all_lists
from sqlsim.source.checks import refuse_as_target
from sqlsim.source.dataset import Dataset
from sqlsim.source.filters import Filters, factors, families, pairs, selection
from sqlsim.source.source import Source
from sqlsim.store import catalog
from sqlsim.store.publishing import Content
from sqlsim.store.scope import Scope, scope_of
from sqlsim.store.tables import ListTable, StoredTable


def write_lists(links: Links, source: Source, name: str, request: Request) -> Report:
    origin, table = links.origin, links.stored.name if links.stored else None
    refuse_as_target(origin, name)
    catalog.replaceable(origin.db, name, ListTable.kind)
    if table and table.lower() == name.lower():
        raise Error(f"{name!r} holds the neighbours behind these lists. Choose another name.")
    filters = Filters.of(origin, "items", request.among, request.exclude)
    users = selection(origin, "users", "users", request.users)
    wanted = ListTable(
        name=name,
        source=source,
        model=links.model,
        k=request.depth or 0,
        liked=request.liked,
        table=table,
        among=filters.among.query(origin) if filters.among else None,
        exclude=filters.exclude.query(origin) if filters.exclude else None,
        repeats=request.repeats,
        users=users.query(origin) if users else None,
        one_per=families(origin, origin, request.one_per),
        boost=factors(origin, origin, request.boost),
        exclude_pairs=pairs(origin, origin, request.exclude_pairs),
    )
    return ListJob(wanted, links).run(origin)


class ListJob(Job[ListTable]):
    def __init__(self, wanted: ListTable, links: Links) -> None:
        super().__init__(links.origin.db, wanted, links.origin)
        self._links = links

    @classmethod
    def again(cls, db: Database, built: ListTable) -> Self:
        if not built.table:
            return cls(built, unstored(built.model).of(db, built.source, built.model, STORED_K))
        stored = StoredTable.read(db, built.table)
        return cls(replace(built, source=stored.source), StoredLinks(db, stored))

    def scope(self) -> Scope:
        """A policy on the model's tables, or on what a filter reads, shapes the lists too."""
        db, wanted, stored = self.db, self.wanted, self._links.stored
        tables = map(db.dialect.quote, [stored.name, *stored.companions.values()] if stored else [])
        return scope_of(db, wanted.source, *wanted.queries.values(), *tables)

    def inputs(self, data: Dataset) -> dict[str, str]:
        queries, stored = self.wanted.queries.values(), self._links.stored
        sums = [self.db.checksum(each) if each else "" for each in queries]
        filters = " ".join(sums if any(sums[2:]) else sums[:2])  # format 4 has the first two
        revision = stored.revision if stored else ""
        return super().inputs(data) | {"links": revision, "filters": filters}

    @contextmanager
    def draft(self, rows: Dataset) -> Iterator[Draft]:
        wanted, schema = self.wanted, self.origin.schema
        queries: dict[str, Any] = wanted.queries
        request = Request(wanted.k, repeats=wanted.repeats, liked=wanted.liked, **queries)
        with self._links.for_many(rows) as links:
            inputs = self.inputs(links.data)
            lists = links.route.result(all_lists(links, request))
        columns = {"user_id": schema.user.declared, "item_id": schema.item.declared}
        columns |= {"score": self.db.dialect.double, "rank": "INTEGER"}
        columns |= {f"because_{at}": schema.ids(links.model.of).declared for at in (1, 2, 3)}
        record = replace(wanted, model=links.model, route=links.route.name, inputs=inputs)
        yield Draft(record, {record.kind: Content(columns, lists)})
