"""The record of what sqlsim has made. Nothing else is ever replaced or dropped."""

import json
from dataclasses import dataclass
from typing import Any

from sqlsim.engines.base import Database, Relation
from sqlsim.errors import Error, unknown
from sqlsim.store import migrations

OBJECTS = "sqlsim_objects"
RATINGS = "ratings"


@dataclass(frozen=True)
class Entry:
    name: str
    kind: str  # neighbours, recommendations, view, ready view, macro or ratings
    details: dict[str, Any]

    def note(self) -> str:
        """The entry as one text, for an engine where an object carries its own record."""
        return json.dumps(
            [migrations.known(with_ratings=False)[-1].version, self.kind, self.details]
        )


def entries(db: Database, only: str | None = None) -> list[Entry]:
    """`only` names the one that is wanted, which may save reading the others."""
    try:
        if not db.transactional:
            notes = {name: json.loads(note) for name, note in sorted(db.notes(only).items())}
            migrations.refuse_newer({version for version, *_ in notes.values()})
            return [Entry(name, kind, details) for name, (_, kind, details) in notes.items()]
        if not migrations.applied(db):
            return []
        rows = db.rows(f"SELECT name, kind, details FROM {OBJECTS} ORDER BY name")
        return [Entry(name, kind, _details(details)) for name, kind, details in rows]
    except ValueError as error:
        raise Error(f"{OBJECTS} is damaged ({error}). Uninstall, and build again.") from None


def _details(text: str) -> dict[str, Any]:
    """A damaged record reads as empty, so that its object can still be dropped or built again."""
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError):
        return {}


def lookup(db: Database, name: str) -> Entry | None:
    return next((entry for entry in entries(db, name) if entry.name.lower() == name.lower()), None)


def require(db: Database, name: str, *kinds: str, noun: str = "stored table") -> Entry:
    entry = lookup(db, name) if isinstance(name, str) else None
    if not entry or entry.kind not in kinds:
        raise unknown(noun, name, (each.name for each in entries(db) if each.kind in kinds))
    return entry


def fingerprints(db: Database, entry: Entry) -> bytes:
    name = db.dialect.literal(entry.name)
    return bytes(db.value(f"SELECT fingerprints FROM {OBJECTS} WHERE name = {name}") or b"")


def record(db: Database, *new: Entry, fingerprints: bytes | None = None) -> None:
    if not db.transactional:
        for entry in new:
            db.annotate(entry.name, entry.note())
        return
    literal = db.dialect.literal
    forget(db, *(entry.name for entry in new))
    values = {"blob": fingerprints} if fingerprints else None  # slow to parse as a literal
    blob = db.dialect.placeholder.format(name="blob", position=1) if values else "NULL"
    rows = (
        ", ".join([*map(literal, (entry.name, entry.kind, json.dumps(entry.details))), blob])
        for entry in new
    )
    db.rows(f"INSERT INTO {OBJECTS} VALUES ({'), ('.join(rows)})", values)


def forget(db: Database, *names: str) -> None:
    lowered = ", ".join(f"lower({db.dialect.literal(name)})" for name in names)
    db.rows(f"DELETE FROM {OBJECTS} WHERE lower(name) IN ({lowered})")


def object_of(db: Database, name: str, kind: str) -> Relation | None:
    return db.macro(name) if kind == "macro" else db.find(name)


def replaceable(db: Database, name: str, kind: str) -> Relation | None:
    """Our object of that name, if there is one. Refuses a name that is not ours to take."""
    db.require_writable()
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise Error(f"{name!r} cannot be a name. Give some text.")
    if name.lower().startswith(("sqlsim_", "sqlite_")):
        raise Error(f"Names such as {name!r} are reserved. Choose one with another prefix.")
    entry, found = lookup(db, name), object_of(db, name, kind)
    if found and found.name.lower() == RATINGS and found.ours and kind != "macro":
        raise Error(f"The table {found.name!r} holds the ratings. Choose another name.")
    if found and not (found.ours and (entry or not db.transactional)):  # a renamed one is theirs
        raise Error(
            f"The {found.kind} {found.name!r} was not made by sqlsim, so it will not be replaced."
            " Choose another name."
        )
    if entry and (entry.kind == "macro") != (kind == "macro"):
        raise Error(f"The name {name!r} is taken. Drop that {entry.kind}, or choose another name.")
    return found


def drop(db: Database, name: str) -> None:
    db.require_writable()
    with db.transaction():
        kinds = ("neighbours", "recommendations", "view", "ready view", "macro")
        _drop(db, require(db, name, *kinds, noun="stored table, view or macro"))


def uninstall(db: Database) -> list[str]:
    """Remove all that sqlsim made except ratings, and name what went."""
    db.require_writable()
    bookkeeping = [OBJECTS, migrations.LEDGER] if migrations.applied(db) else []
    if db.transactional and not bookkeeping:
        return []
    with db.transaction():
        made = [entry for entry in entries(db) if entry.kind != RATINGS]
        for entry in made:
            _drop(db, entry)
        for table in bookkeeping:
            db.rows(f"DROP TABLE {table}")
    return [*(entry.name for entry in made), *bookkeeping]


def _drop(db: Database, entry: Entry) -> None:
    found = object_of(db, entry.name, entry.kind)
    if found and found.ours:  # the user may since have put something of their own there
        db.drop(found)
    if db.transactional:
        forget(db, entry.name)
