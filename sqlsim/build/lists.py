"""Ranked lists for every user at once, and tables of them."""

from collections.abc import Iterator
from dataclasses import replace

from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.models.metric.defaults import STORED_K
from sqlsim.progress import progress
from sqlsim.query.plans import ANYONE
from sqlsim.routes.choosing import Site
from sqlsim.serve.links import Neighbourhood
from sqlsim.serve.lists import Request
from sqlsim.source.checks import refuse_as_target
from sqlsim.source.dataset import Dataset
from sqlsim.source.filters import Filters
from sqlsim.store import catalog
from sqlsim.store.list_tables import KIND, ListTable
from sqlsim.store.scope import Scope, scope_of
from sqlsim.store.tables import StoredTable, written


def all_lists(
    near: Neighbourhood, site: Site, request: Request, users: str = ANYONE
) -> Iterator[str]:
    """Queries, to run at the site in turn, of the lists of the users who meet a condition."""
    near, place, copy, n = near.ready(site), site.place, site.copy, request.depth
    plan = replace(request.plan(near, place), everyone=True, users=users, limit=str(n))
    if not copy:
        yield place.sql("queries/all_lists", place.each_pair_once(plan) if plan.formula else plan)
        return
    liked = place.liked() if plan.liked is None else plan.liked
    plan = replace(plan, formula=None, tables=near.tables(site, None), liked=liked)
    if site.route == "kernel":
        from sqlsim.routes.kernel import voted_lists

        copy.db.register("voted", voted_lists(copy, plan))
        plan = replace(plan, tables={**plan.tables, "voted_lists": "voted"})
        yield copy.sql("queries/all_lists", plan)
        return
    copy.create("audience", copy.sql("queries/audience", plan))
    blocks = copy.db.rows("SELECT DISTINCT block FROM audience ORDER BY block ASC") or [(0,)]
    with progress("Recommending", len(blocks)) as advance:
        for (block,) in blocks:
            some = f"IN (SELECT user_id FROM audience WHERE block = {block})"
            yield copy.sql("queries/all_lists", replace(plan, users=some))
            advance(1)


def write_lists(
    near: Neighbourhood,
    name: str,
    request: Request,
    replacing: ListTable | None = None,
    rows_read: Dataset | None = None,
) -> ListTable:
    """Write everyone's list to a table. A refresh gives its record, and the rows it has read."""
    db, here, stored = near.db, near.here, near.stored
    refuse_as_target(here, name)
    catalog.replaceable(db, name, KIND)
    if stored and stored.name.lower() == name.lower():
        raise Error(f"{name!r} holds the neighbours behind these lists. Choose another name.")
    filters = Filters.of(here, "items", request.among, request.exclude)
    among, exclude = (
        each.query(here) if each else None for each in (filters.among, filters.exclude)
    )
    allowed, scope = _checksums(db, among, exclude), scope_of_lists(near, among, exclude)
    with near.for_many(rows_read) as site:
        checksum, model = site.place.checksum, near.ready(site).model
        queries = all_lists(near, site, replace(request, among=among, exclude=exclude))
        rows = site.copy.gathered(queries) if site.copy else next(queries)
    reason = here.schema.ids(near.model.of).declared
    columns = {"user_id": here.schema.user.declared, "item_id": here.schema.item.declared}
    columns |= {"score": db.dialect.double, "rank": "INTEGER"}
    columns |= {f"because_{place}": reason for place in (1, 2, 3)}
    with written(db, name, rows, columns, KIND, replacing) as count:
        lists = ListTable(
            name,
            near.source,
            model,
            stored.name if stored else None,
            stored.revision if stored else None,
            request.depth or 0,
            among,
            exclude,
            request.repeats,
            request.liked,
            site.route,
            checksum,
            allowed,
            count,
            scope,
        )
        catalog.record(db, lists.entry())
    return lists


def origin_of(db: Database, lists: ListTable) -> tuple[Neighbourhood, Request]:
    """What would write the same table today."""
    request = Request(lists.n, lists.exclude, lists.among, lists.repeats, lists.liked)
    if lists.table:
        return Neighbourhood.of(db, StoredTable.read(db, lists.table)), request
    return Neighbourhood(db, lists.source, lists.model, STORED_K), request


def scope_of_lists(near: Neighbourhood, *filters: str | None) -> Scope:
    """A policy on the model's tables, or on what a filter reads, shapes the lists too."""
    tables = [near.stored.name, *near.stored.companions.values()] if near.stored else []
    return scope_of(near.db, near.source, *filters, *map(near.db.dialect.quote, tables))


def has_same_origin(near: Neighbourhood, lists: ListTable) -> bool:
    """Whether its model's table and its filters' ids are as they were."""
    revision = near.stored.revision if near.stored else None
    allowed = _checksums(near.db, lists.among, lists.exclude)
    return (revision, allowed) == (lists.table_revision, lists.allowed)


def _checksums(db: Database, *queries: str | None) -> str:
    return " ".join(db.checksum(query) if query else "" for query in queries)
