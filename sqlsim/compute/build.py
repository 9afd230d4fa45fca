"""Compute every entity's top k, then write it in one short transaction."""

import time
from dataclasses import dataclass

from sqlsim.compute.in_place import build_in_place
from sqlsim.compute.placement import check_route, scorer
from sqlsim.models.definition import Definition
from sqlsim.source.origin import Origin
from sqlsim.store import catalog, tables, writing
from sqlsim.store.tables import StoredTable


@dataclass(frozen=True)
class Report:
    """What a build or a refresh did."""

    name: str
    route: str  # kernel, sql or database
    rows: int  # in the table
    rows_written: int
    rebuilt: bool  # whether every list was computed
    changed: int | None  # entities whose ratings, as the metric sees them, had changed
    seconds: float


def build(
    origin: Origin,
    definition: Definition,
    name: str,
    k: int,
    route: str | None,
    refreshing: StoredTable | None = None,
) -> tuple[StoredTable, Report]:
    from concurrent.futures import ThreadPoolExecutor

    started = time.perf_counter()
    check_route(route)
    db = origin.db
    catalog.replaceable(db, name, "neighbours")  # before the work, and again when writing
    origin = Origin(db, origin.spec)  # its keys and types may have changed since connecting
    ids = origin.source.ids(definition.of)
    columns = tables.neighbour_columns(ids, db)
    snapshot = None if route == "database" else origin.copy()
    if snapshot:
        chosen = scorer(snapshot, definition, route)
        ran, checksum, liked = chosen.route, snapshot.checksum, chosen.liked()
        snapshot.forget_rows()
        with ThreadPoolExecutor(1) as meanwhile:  # for the moments when a core would be idle
            fingerprints = meanwhile.submit(chosen.fingerprints)
            lists = chosen.top(k)
            meanwhile.submit(snapshot.close)
            stored = StoredTable(
                name, origin.spec, definition, k, ids, route, ran, checksum, liked, len(lists)
            )
            with db.transaction():
                if refreshing:
                    refreshing.require_current(db)
                db.insert(writing.start_afresh(db, name, columns, "neighbours"), lists)
                catalog.record(db, stored.entry(), fingerprints=fingerprints.result())
    else:
        stored = build_in_place(origin, definition, name, k, route, refreshing)
    seconds = time.perf_counter() - started
    return stored, Report(name, stored.route, stored.rows, stored.rows, True, None, seconds)
