"""The record of what sqlsim has made. Nothing else is ever replaced or dropped."""

from sqlsim.engines.base import Database, Relation
from sqlsim.errors import Error, unknown
from sqlsim.store.records import OBJECTS, Entry, records_of

RATINGS = "ratings"


def entries(db: Database, only: str | None = None) -> list[Entry]:
    """`only` names the one that is wanted, which may save reading the others."""
    try:
        return records_of(db).read(only)
    except ValueError as error:
        raise Error(f"{OBJECTS} is damaged ({error}). Uninstall, and build again.") from None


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
    records_of(db).write(new, fingerprints)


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
    bookkeeping = records_of(db).tables()
    if not (bookkeeping or entries(db)):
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
    records_of(db).forget(entry.name)
