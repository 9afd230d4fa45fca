"""What is stored, and whether it still matches the ratings."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlsim.data.origin import Origin
from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.results import Rows
from sqlsim.store import catalog
from sqlsim.store.catalog import Entry
from sqlsim.store.tables import StoredTable


class Status(NamedTuple):
    name: str
    kind: str
    of: str
    metric: str
    source: str | None
    k: int | None
    rows: int | None
    built_at: str
    age_seconds: int
    stale: bool | None  # None for a view, which is always live, or when `problem` says why not
    problem: str | None


def status(db: Database) -> Rows[Status]:
    """Ready views are left out: there is one for each metric and axis."""
    made = (each for each in catalog.entries(db) if each.kind not in ("ratings", "ready view"))
    return Rows(Status._fields, (_status(db, entry) for entry in made))


def is_stale(db: Database, table: StoredTable) -> bool:
    origin = Origin(db, table.spec)
    snapshot = None if table.route == "database" else origin.copy()
    return table.checksum != (snapshot.checksum if snapshot else origin.checksum())


def _status(db: Database, entry: Entry) -> Status:
    details, built_at = entry.details, entry.details["built_at"]
    age = int((datetime.now(UTC) - datetime.fromisoformat(built_at)).total_seconds())
    of, metric, k, rows = (details.get(field) for field in ("of", "metric", "k", "rows"))
    source, stale, problem = None, None, None
    try:
        if entry.kind == "neighbours":
            table = StoredTable.read(db, entry.name)
            of, metric, source = table.definition.of, table.definition, str(table.spec)
            stale = is_stale(db, table)
        if not catalog.object_of(db, entry.name, entry.kind):
            stale, problem = True, "It has been dropped."
    except Error as error:
        problem = str(error)
    return Status(
        entry.name, entry.kind, str(of), str(metric), source, k, rows, built_at, age, stale, problem
    )
