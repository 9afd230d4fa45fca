"""What is stored, and whether it still matches the ratings."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlsim.build.refresh import broken_companion, is_stale
from sqlsim.engines.base import Database
from sqlsim.errors import Error, Remark
from sqlsim.results import Rows
from sqlsim.store import catalog
from sqlsim.store.records import Entry
from sqlsim.store.tables import KINDS

LISTED = (*KINDS, "view", "macro")  # the other kinds are parts of something else


class Status(NamedTuple):
    """One row of `Ratings.status`."""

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
    made = (each for each in catalog.entries(db) if each.kind in LISTED)
    return Rows(Status._fields, (_status(db, entry) for entry in made))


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
        if table := KINDS[entry.kind].of(db, entry) if entry.kind in KINDS else None:
            of, metric, source = table.model.of, table.model, str(table.source)
        if not (entry.inherited or catalog.object_of(db, entry.name, entry.kind)):
            stale, problem = True, "It has been dropped."
        elif table:
            stale = is_stale(db, table)
            if stale and (loss := broken_companion(db, table)):
                problem = f"{loss} Refresh it."
        elif entry.kind == "macro":  # whose body is checked only when it is called
            db.rows(f"SELECT * FROM {db.dialect.quote(entry.name)}(NULL) AS called LIMIT 1")
        elif entry.kind == "view":
            db.columns(db.dialect.quote(entry.name))  # fails if its source has gone
    except Error as error:
        problem = Remark(*error.args)
    age = _age(built_at)
    return Status(
        entry.name, entry.kind, str(of), str(metric), source, k, rows, built_at, age, stale, problem
    )
