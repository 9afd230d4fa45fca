"""Make a stored table equal to a fresh build, computing and writing only what changed.

A score changes only when the fingerprint of one of its two entities does. Fingerprints are of the
values that the metric sees, so a change that reaches everything, as through a global mean, changes
them all.
"""

import time
import uuid
from dataclasses import replace

from sqlsim.bulk.build import Report, build
from sqlsim.bulk.routes import scorer
from sqlsim.bulk.sweep import Sweep
from sqlsim.data.origin import Origin
from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.store import catalog, migrations
from sqlsim.store.tables import StoredTable

ATTEMPTS = 3
REBUILD_SHARE = 0.35  # of the join: past this, meeting each pair once is quicker


def refresh(db: Database, name: str) -> Report:
    for _ in range(ATTEMPTS):
        if report := _attempt(db, StoredTable.read(db, name)):
            return report
    raise Error(f"Something else keeps rewriting {name!r}. Refresh it when that has finished.")


def _attempt(db: Database, stored: StoredTable) -> Report | None:
    """None if another build or refresh wrote first."""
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
        return Report(name, stored.route, stored.rows, 0, False, 0, time.perf_counter() - started)
    if not (intact and snapshot and stored.rows):
        return build(origin, stored.definition, name, stored.k, stored.asked_route)

    snapshot.db.register(
        "old", db.export(f"SELECT id, neighbour_id, score, overlap, rank FROM {table}")
    )
    sweep = scorer(snapshot, stored.definition, stored.asked_route)
    changed, rebuilt = _recompute(sweep, stored.k, catalog.fingerprints(db, stored.entry()))
    removed = snapshot.db.export(_unmatched("id, rank", "old", "new"))
    added = snapshot.db.export(_unmatched("*", "new", "old"))
    refreshed = replace(
        stored,
        route=sweep.route,
        checksum=snapshot.checksum,
        liked=snapshot.liked(),
        rows=stored.rows - len(removed) + len(added),
        built_at=migrations.now(),
        revision=uuid.uuid4().hex,
    )
    fingerprints = sweep.fingerprints()
    with db.transaction():
        if StoredTable.read(db, name).revision != stored.revision:
            return None
        db.delete(table, removed)
        db.insert(table, added)
        catalog.record(db, refreshed.entry(), fingerprints=fingerprints)
    seconds = time.perf_counter() - started
    return Report(name, sweep.route, refreshed.rows, len(added), rebuilt, changed, seconds)


def _recompute(sweep: Sweep, k: int, fingerprints: bytes) -> tuple[int, bool]:
    """Leave the right lists in the table `new`. Gives how many entities changed, and if all ran."""
    import numpy as np
    import pyarrow as pa

    db, create, key = sweep.db, sweep.snapshot.create, sweep.formula.sort_key
    db.register("earlier", pa.table({"fingerprint": np.frombuffer(fingerprints, "<u8")}))
    sweep.choose("fingerprint NOT IN (FROM earlier)")
    [(changed, share)] = db.rows(
        "SELECT count(*), sum(joined) / (SELECT sum(joined) FROM profiles) FROM chosen"
    )
    if (share or 0) > REBUILD_SHARE:
        create("new", f"FROM {sweep.best(k)}")
        return changed, True

    # An unchanged entity's unlisted neighbours are all behind the last of its full list.
    create("unchanged", "SELECT id, original FROM profiles ANTI JOIN chosen USING (id)")
    create(
        "lasts",
        f"SELECT unchanged.id, original, {key} AS bar, overlap, neighbour_id"
        f" FROM old INNER JOIN unchanged ON old.id = original WHERE rank = {k}",
    )
    sweep.start(
        candidates="""SELECT own.id, other.id, score, overlap FROM old
            INNER JOIN unchanged AS own ON old.id = own.original
            INNER JOIN unchanged AS other ON old.neighbour_id = other.original""",
        bars="SELECT id, bar FROM lasts",
    )
    create("new", f"FROM {sweep.finish(sweep.scores(everyone=False, mirrored=True), k)}")

    # A list that now ends behind that point may be missing one of them.
    if create(
        "doubtful",
        f"""SELECT original FROM lasts ANTI JOIN (
            SELECT id, {key} AS bar, overlap, neighbour_id FROM new WHERE rank = {k}
        ) AS now ON now.id = original
            AND (now.bar, now.overlap, lasts.neighbour_id)
                >= (lasts.bar, lasts.overlap, now.neighbour_id)""",
    ):
        db.rows("DELETE FROM new WHERE id IN (FROM doubtful)")
        db.rows(f"INSERT INTO new FROM {sweep.best(k, 'IN (FROM doubtful)')}")
    return changed, False


def _unmatched(columns: str, table: str, other: str) -> str:
    """The rows of one table that the other lacks, rounding noise aside."""
    return f"""SELECT {columns} FROM {table} AS own ANTI JOIN {other} AS other
        ON own.id = other.id AND own.rank = other.rank
        AND own.neighbour_id = other.neighbour_id AND own.overlap = other.overlap
        AND abs(own.score - other.score) <= 1e-15 * abs(own.score)
        ORDER BY id, rank"""
