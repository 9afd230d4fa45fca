"""Tables of every user's list."""

from dataclasses import replace

from sqlsim.build.fitting import unstored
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
from sqlsim.store.list_tables import KIND, ListTable
from sqlsim.store.scope import Scope, scope_of
from sqlsim.store.tables import StoredTable, written


def write_lists(
    links: Links,
    source: Source,
    name: str,
    request: Request,
    replacing: ListTable | None = None,
    rows_read: Dataset | None = None,
) -> ListTable:
    """Write everyone's list to a table. A refresh gives its record, and the rows it has read."""
    db, origin, stored = links.origin.db, links.origin, links.stored
    refuse_as_target(origin, name)
    catalog.replaceable(db, name, KIND)
    if stored and stored.name.lower() == name.lower():
        raise Error(f"{name!r} holds the neighbours behind these lists. Choose another name.")
    filters = Filters.of(origin, "items", request.among, request.exclude)
    among, exclude = (
        each.query(origin) if each else None for each in (filters.among, filters.exclude)
    )
    allowed, scope = _checksums(db, among, exclude), scope_of_lists(links, source, among, exclude)
    with links.for_many(rows_read) as links:
        checksum, model = links.data.checksum, links.model
        rows = links.route.result(all_lists(links, replace(request, among=among, exclude=exclude)))
    reason = origin.schema.ids(links.model.of).declared
    columns = {"user_id": origin.schema.user.declared, "item_id": origin.schema.item.declared}
    columns |= {"score": db.dialect.double, "rank": "INTEGER"}
    columns |= {f"because_{place}": reason for place in (1, 2, 3)}
    with written(db, name, rows, columns, KIND, replacing) as count:
        lists = ListTable(
            name,
            source,
            model,
            stored.name if stored else None,
            stored.revision if stored else None,
            request.depth or 0,
            among,
            exclude,
            request.repeats,
            request.liked,
            links.route.name,
            checksum,
            allowed,
            count,
            scope,
        )
        catalog.record(db, lists.entry())
    return lists


def origin_of(db: Database, lists: ListTable) -> tuple[Links, Source, Request]:
    """What would write the same table today."""
    request = Request(lists.n, lists.exclude, lists.among, lists.repeats, lists.liked)
    if lists.table:
        stored = StoredTable.read(db, lists.table)
        return StoredLinks(db, stored), stored.source, request
    links = unstored(lists.model).of(db, lists.source, lists.model, STORED_K)
    return links, lists.source, request


def scope_of_lists(links: Links, source: Source, *filters: str | None) -> Scope:
    """A policy on the model's tables, or on what a filter reads, shapes the lists too."""
    tables = [links.stored.name, *links.stored.companions.values()] if links.stored else []
    return scope_of(links.origin.db, source, *filters, *map(links.origin.db.dialect.quote, tables))


def has_same_origin(links: Links, lists: ListTable) -> bool:
    """Whether its model's table and its filters' ids are as they were."""
    revision = links.stored.revision if links.stored else None
    allowed = _checksums(links.origin.db, lists.among, lists.exclude)
    return (revision, allowed) == (lists.table_revision, lists.allowed)


def _checksums(db: Database, *queries: str | None) -> str:
    return " ".join(db.checksum(query) if query else "" for query in queries)
