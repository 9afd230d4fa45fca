"""Keep stored tables equal to fresh ones: take a checksum, and build again if it differs."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress

from sqlsim.build.lists import has_same_origin, origin_of, scope_of_lists, write_lists
from sqlsim.build.tables import Job, Report, run
from sqlsim.engines.base import Database
from sqlsim.errors import Error, Option, Part
from sqlsim.routes.choosing import for_reading
from sqlsim.source.dataset import Dataset, locate
from sqlsim.store import catalog, list_tables, privileges, scope, tables
from sqlsim.store.list_tables import ListTable
from sqlsim.store.tables import Overtaken, StoredTable

ATTEMPTS = 3
KINDS = (tables.KIND, list_tables.KIND)


def refresh_each(db: Database, names: Sequence[str], force: bool) -> Iterator[Report]:
    """Those named, or all. If one fails, the others still get their turn.

    Other tenants' tables are only reported, since an error could undo the caller's transaction,
    and with it the refresh of their own. If no table is the caller's, that is an error.
    """
    failures: list[Part] = []
    left: list[str | None] = []
    for name in names or _refreshable(db):
        try:
            for report in refresh(db, name, force, named=bool(names)):
                left.append(report.left)
                yield report
        except Error as error:
            failures += ["\n" * bool(failures), f"{name}: ", *error.args]
    if failures:
        raise Error(*failures)
    if left and all(left):
        raise Error("\n".join(map(str, left)))


def _refreshable(db: Database) -> list[str]:
    """Every table that a refresh of all should name. Lists go along with their model's table."""
    own = [each for each in catalog.entries(db) if each.kind in KINDS and not each.inherited]
    models = [each.name for each in own if each.kind == tables.KIND]
    # Lists of format 3 cannot be refreshed, which `status` says, and must not fail a cron job.
    lists = (each for each in own if each.kind != tables.KIND and "source" in each.details)
    return models + [each.name for each in lists if each.details.get("table") not in models]


def refresh(db: Database, name: str, force: bool = False, named: bool = True) -> Iterator[Report]:
    """A model's table and then the lists that were made from it, or one table of lists."""
    entry = catalog.require_own(db, name, *KINDS)
    attempt = _refresh_model if entry.kind == tables.KIND else _refresh_lists
    report = _patiently(attempt, db, name, force)
    if named and report.left:
        raise Error(report.left)
    yield report
    for each in catalog.entries(db):
        made_from = each.details.get("table") if each.kind == list_tables.KIND else None
        if str(made_from).lower() == name.lower() and made_from and not each.inherited:
            yield _patiently(_refresh_lists, db, each.name, force)


def is_stale(db: Database, table: StoredTable | ListTable) -> bool:
    if reason := _why_left(db, table):
        raise Error(reason)
    if isinstance(table, ListTable):
        links, *_ = origin_of(db, table)
        if not has_same_origin(links, table):
            return True
        origin = links.origin
    elif broken_companion(db, table):
        return True
    else:
        origin = locate(db, table.source, table.model.reads_time)
    if not _is_whole(db, table):
        return True
    with _reading(origin, table) as data:
        return table.checksum != data.checksum


def broken_companion(db: Database, table: StoredTable) -> str | None:
    """What has happened to a table beside it, which a refresh would mend."""
    for kind, name in table.companions.items():
        if not db.find(name):
            return f"Its table of {kind}, {name}, has been dropped."
        found, written = _count(db, name), table.companion_rows.get(kind)
        lost = table.rows and not found if written is None else found != written  # format 4, or 5
        if lost and not privileges.is_limited(db, name):
            return f"Its table of {kind}, {name}, has been {'changed' if found else 'emptied'}."
    return None


def _why_left(db: Database, table: StoredTable | ListTable) -> str | None:
    """A table is refreshed only from the rows that it was built to see."""
    if isinstance(table, ListTable):
        now = scope_of_lists(*origin_of(db, table)[:2], table.among, table.exclude)
    else:
        now = scope.scope_of(db, table.source)
    if reason := scope.refusal(db, table.name, table.scope, now):
        return reason
    if privileges.is_limited(db, table.name) and not _is_whole(db, table):
        return (
            f"A policy hides some of {table.name!r} from this role, so it stays as it is."
            " Refresh it as a role that sees all of it."
        )
    return None


def _patiently(
    attempt: Callable[[Database, str, bool], Report], db: Database, name: str, force: bool
) -> Report:
    for _ in range(ATTEMPTS):
        with suppress(Overtaken):
            return attempt(db, name, force)
    raise Error(f"Something else keeps rewriting {name!r}. Refresh it when that has finished.")


def _refresh_model(db: Database, name: str, force: bool) -> Report:
    started, stored = time.perf_counter(), StoredTable.read(db, name)
    if reason := _why_left(db, stored):
        return _unchanged(stored, started, reason)
    origin = locate(db, stored.source, stored.model.reads_time)
    current = origin.schema == stored.schema and _is_intact(db, stored)
    with _reading(origin, stored) as data:
        same_ratings = stored.checksum == data.checksum
        if stored.rows or not same_ratings:
            _refuse_emptying(data, stored, force)
        if current and same_ratings:
            return _unchanged(stored, started)
        job = Job(
            stored.source, stored.model, stored.name, stored.k, stored.asked_route, started, stored
        )
        return run(job, origin, data)


def _refresh_lists(db: Database, name: str, force: bool) -> Report:
    started, lists = time.perf_counter(), ListTable.read(db, name)
    if reason := _why_left(db, lists):
        return _unchanged(lists, started, reason)
    links, source, request = origin_of(db, lists)
    current = catalog.replaceable(db, name, list_tables.KIND) and _is_whole(db, lists)
    with _reading(links.origin, lists) as data:
        if current and has_same_origin(links, lists) and lists.checksum == data.checksum:
            return _unchanged(lists, started)
        _refuse_emptying(data, lists, force)
        new = write_lists(links, source, lists.name, request, lists, data)
    seconds = time.perf_counter() - started
    return Report(new.name, new.route, new.rows, new.rows, True, None, seconds, str(new.model))


def _reading(origin: Dataset, table: StoredTable | ListTable) -> AbstractContextManager[Dataset]:
    """A checksum compares only with one that was taken in the same kind of place."""
    return for_reading(origin, in_place=table.route == "database")


def _is_intact(db: Database, table: StoredTable) -> bool:
    """Whether it and its companions are all there, with the rows that were written."""
    exists = catalog.replaceable(db, table.name, tables.KIND) and table.has_companions(db)
    return bool(exists) and _is_whole(db, table) and not broken_companion(db, table)


def _is_whole(db: Database, table: StoredTable | ListTable) -> bool:
    return _count(db, table.name) == table.rows


def _count(db: Database, table: str) -> int:
    return int(db.value(f"SELECT count(*) FROM {db.dialect.quote(table)}"))


def _refuse_emptying(data: Dataset, table: StoredTable | ListTable, force: bool) -> None:
    if not force and data.is_empty():
        raise Error(
            f"There are no ratings in {table.source}, as in the middle of a reload, so"
            f" {table.name!r} stays as it is. To empty it, refresh with ",
            Option("force", True),
            ".",
        )


def _unchanged(table: StoredTable | ListTable, started: float, left: str | None = None) -> Report:
    seconds, model = time.perf_counter() - started, str(table.model)
    return Report(table.name, table.route, table.rows, 0, False, 0, seconds, model, left=left)
