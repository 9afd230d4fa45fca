"""Make a stored table equal to a fresh build, computing and writing only what changed.

A score changes only when the fingerprint of one of its two entities does. Fingerprints are of the
values that the metric sees, so a change that reaches everything, as through a global mean, changes
them all.
"""

import time
import uuid
from contextlib import suppress
from dataclasses import replace

from sqlsim.compute.build import Report, build
from sqlsim.compute.patching import patch
from sqlsim.compute.placement import scorer
from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.source.origin import Origin
from sqlsim.store import catalog, migrations
from sqlsim.store.tables import Overtaken, StoredTable

ATTEMPTS = 3


def refresh(db: Database, name: str) -> tuple[StoredTable, Report]:
    catalog.require_own(db, name, "neighbours")
    for _ in range(ATTEMPTS):
        with suppress(Overtaken):
            return _attempt(db, StoredTable.read(db, name))
    raise Error(f"Something else keeps rewriting {name!r}. Refresh it when that has finished.")


def _attempt(db: Database, stored: StoredTable) -> tuple[StoredTable, Report]:
    started = time.perf_counter()
    origin, name, table = Origin(db, stored.spec), stored.name, db.dialect.quote(stored.name)
    ids = origin.source.ids(stored.definition.of)
    snapshot = None if stored.route == "database" else origin.copy()
    intact = (
        catalog.replaceable(db, name, "neighbours")
        and ids.declared == stored.ids.declared
        and db.value(f"SELECT count(*) FROM {table}") == stored.rows
    )
    if intact and stored.checksum == (snapshot.checksum if snapshot else origin.checksum()):
        seconds = time.perf_counter() - started
        return stored, Report(name, stored.route, stored.rows, 0, False, 0, seconds)
    if not (intact and snapshot and stored.rows):
        return build(origin, stored.definition, name, stored.k, stored.asked_route, stored)

    old = db.export(f"SELECT id, neighbour_id, score, overlap, rank FROM {table}")
    # Each route has fingerprints of its own, so the kernel keeps a table that it built.
    route = "kernel" if stored.route == "kernel" else stored.asked_route
    chosen = scorer(snapshot, stored.definition, route)
    earlier = catalog.fingerprints(db, stored.entry())
    removed, added, changed, rebuilt = patch(chosen, old, earlier, stored.k)
    refreshed = replace(
        stored,
        route=chosen.route,
        checksum=snapshot.checksum,
        liked=chosen.liked(),
        rows=stored.rows - len(removed) + len(added),
        built_at=migrations.now(),
        revision=uuid.uuid4().hex,
    )
    fingerprints = chosen.fingerprints()
    snapshot.close()
    with db.transaction():
        stored.require_current(db)
        db.delete(table, removed)
        db.insert(table, added)
        catalog.record(db, refreshed.entry(), fingerprints=fingerprints)
    seconds = time.perf_counter() - started
    return refreshed, Report(
        name, chosen.route, refreshed.rows, len(added), rebuilt, changed, seconds
    )
