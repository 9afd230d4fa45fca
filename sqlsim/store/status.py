"""What is stored, and whether it still matches the ratings."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlsim.engines.base import Database
from sqlsim.errors import Error
from sqlsim.results import Rows
from sqlsim.source.origin import Origin
from sqlsim.store import catalog
from sqlsim.store.records import Entry
from sqlsim.store.tables import StoredTable


class Status(NamedTuple):
    name: str
    kind: str
    of: str
    metric: str
    source: str | None
    k: int | None
    rows: int | None
    built_at: str | None
    age_seconds: int | None
    stale: bool | None  # None for a view, which is always live, or when `problem` says why not
    problem: str | None


def status(db: Database) -> Rows[Status]:
    """Ready views are left out: there is one for each metric and axis."""
    made = (each for each in catalog.entries(db) if each.kind not in ("ratings", "ready view"))
    return Rows(Status._fields, (_status(db, entry) for entry in made))


def is_stale(db: Database, table: StoredTable) -> bool:
    if db.value(f"SELECT count(*) FROM {db.dialect.quote(table.name)}") != table.rows:
        return True
    origin = Origin(db, table.spec)
    snapshot = None if table.route == "database" else origin.copy()
    return table.checksum != (snapshot.checksum if snapshot else origin.checksum())


def _age(built_at: str | None) -> int | None:
    try:
        return int((datetime.now(UTC) - datetime.fromisoformat(str(built_at))).total_seconds())
    except (TypeError, ValueError):
        return None


def _status(db: Database, entry: Entry) -> Status:
    details, built_at = entry.details, entry.details.get("built_at")
    of, metric, k, rows = (details.get(field) for field in ("of", "metric", "k", "rows"))
    source, stale, problem = None, None, None
    try:
        table = StoredTable.read(db, entry.name) if entry.kind == "neighbours" else None
        if table:
            of, metric, source = table.definition.of, table.definition, str(table.spec)
        if not catalog.object_of(db, entry.name, entry.kind):
            stale, problem = True, "It has been dropped."
        elif table:
            stale = is_stale(db, table)
        elif entry.kind == "view":
            db.columns(db.dialect.quote(entry.name))  # fails if its source has gone
    except Error as error:
        problem = str(error)
    age = _age(built_at)
    return Status(
        entry.name, entry.kind, str(of), str(metric), source, k, rows, built_at, age, stale, problem
    )
