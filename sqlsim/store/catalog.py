"""The record of what sqlsim has made. Nothing else is ever replaced or dropped.

Each schema keeps the records of its own objects. A read follows a bare name along the search
path, as the user's SQL does. A write stays in the path's first schema, its home.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b

from sqlsim.engines.base import Database, Relation
from sqlsim.errors import Error, unknown
from sqlsim.store.records import OBJECTS, Entry, records_of

RATINGS = "ratings"
# The kinds of table that are beside a stored table. Only a model with signals has the last two.
COMPANIONS = ITEMS, SETTINGS, LINKS, SIGNALS = "items", "settings", "links", "signals"
ATTRIBUTES = "attributes"
LONGEST_PLAIN = 42  # characters: with a prefix, and an index's suffix, they make PostgreSQL's 63


def companion(name: str, kind: str) -> str:
    """The name of a stored table's companion of that kind."""
    name = name.lower()
    if not re.fullmatch(rf"[a-z0-9_]{{1,{LONGEST_PLAIN}}}", name):
        digest = blake2b(name.encode(), digest_size=8).hexdigest()
        name = f"{re.sub('[^a-z0-9]', '_', name)[: LONGEST_PLAIN - len(digest) - 1]}_{digest}"
    return f"sqlsim_{kind}_{name}"


def entries(db: Database, only: str | None = None) -> list[Entry]:
    """The records that bare names lead to. `only` names the one that is wanted."""
    try:
        path = db.search_path()
        if len(path) == 1:
            return records_of(db, path[0]).read(only)
        return sorted(_along_path(db, path, only), key=lambda entry: entry.name)
    except ValueError as error:
        raise Error(f"{OBJECTS} is damaged ({error}). Uninstall, and build again.") from None


def _along_path(db: Database, path: list[str | None], only: str | None) -> list[Entry]:
    found: dict[str, Entry] = {}
    for schema in path:
        try:
            kept = records_of(db, schema).read(only)
        except Error:
            if schema == path[0] or (only and db.find(only, schema)):
                raise
            continue  # this role has no need of another schema's records
        for entry in kept:
            holders = [each for each in path if _object_in(db, each, entry.name, entry.kind)]
            holder = holders[0] if holders else schema
            entry = replace(entry, inherited=None if holder == path[0] else holder)
            if holder != schema and schema not in holders:
                # An object that has been moved, or was made before each schema had records.
                found.setdefault(entry.name.lower(), entry)
            elif holder == schema and (holders or schema == path[0]):
                found[entry.name.lower()] = entry
        if only and schema == path[0] and found and db.find(only, schema):
            break
    return list(found.values())


def lookup(db: Database, name: str) -> Entry | None:
    return next(iter(entries(db, name)), None)


def require(db: Database, name: str, *kinds: str, noun: str = "stored table") -> Entry:
    entry = lookup(db, name) if isinstance(name, str) and name else None
    if not entry or entry.kind not in kinds:
        raise unknown(noun, name, (each.name for each in entries(db) if each.kind in kinds))
    return entry


def require_own(db: Database, name: str, *kinds: str, noun: str = "stored table") -> Entry:
    """For a change to an object, which another schema's would suffer from."""
    entry = require(db, name, *kinds, noun=noun)
    if entry.inherited:
        raise Error(
            f"{entry.name!r} is in the schema {entry.inherited!r}, and sqlsim writes only to the"
            f" first schema of the search path, {db.home()!r}. Put {entry.inherited!r} first, or"
            " make one of that name here."
        )
    return entry


def record(db: Database, *new: Entry) -> None:
    records_of(db).write(new)


def object_of(db: Database, name: str, kind: str) -> Relation | None:
    """The object of that name in the home schema."""
    return _object_in(db, db.home(), name, kind)


def own_relations(db: Database) -> list[Relation]:
    return db.relations(db.home())


def _object_in(db: Database, schema: str | None, name: str, kind: str) -> Relation | None:
    return db.macro(name, schema) if kind == "macro" else db.find(name, schema)


def replaceable(db: Database, name: str, kind: str) -> Relation | None:
    """Our object of that name, if there is one. Refuses a name that is not ours to take."""
    db.require_writable()
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise Error(f"{name!r} cannot be a name. Give some text.")
    if name.lower().startswith(("sqlsim_", "sqlite_")) and kind not in COMPANIONS:
        raise Error(f"Names such as {name!r} are reserved. Choose one with another prefix.")
    entry, home = lookup(db, name), db.home()
    if not entry:
        db.require_name(name)
    found = _object_in(db, home, name, kind)
    # A temporary object would hide ours, and ours would hide one that is further along the path.
    visible = _object_in(db, None, name, kind) if home else found
    for each in filter(None, (visible, found)):
        if each.name.lower() == RATINGS and each.ours and kind != "macro":
            raise Error(f"The table {each.name!r} holds the ratings. Choose another name.")
        if not (each.ours and entry):  # a renamed one is theirs
            raise Error(
                f"The {each.kind} {each.name!r} was not made by sqlsim, so it will not be replaced."
                " Choose another name."
            )
    if entry and (entry.kind == "macro") != (kind == "macro"):
        raise Error(f"The name {name!r} is taken. Drop that {entry.kind}, or choose another name.")
    return found


def drop(db: Database, name: str) -> None:
    db.require_writable()
    with db.transaction():
        kinds = ("neighbours", "recommendations", "view", "ready view", "macro")
        entry = require_own(db, name, *kinds, noun="stored table, view or macro")
        discard(db, entry.name, entry.kind)
        drop_companions(db, name)


def drop_companions(
    db: Database, name: str, kinds: Iterable[str] = (*COMPANIONS, ATTRIBUTES)
) -> None:
    for kind in kinds:
        entry = lookup(db, companion(name, kind))
        if entry and not entry.inherited:
            discard(db, entry.name, entry.kind)


def uninstall(db: Database) -> list[str]:
    """Remove all that sqlsim made in the home schema except ratings, and name what went."""
    db.require_writable()
    records = records_of(db)
    bookkeeping = records.tables()
    if not (bookkeeping or _own_entries(db)):
        return []
    with db.transaction():
        made = _own_entries(db)
        for entry in made:
            discard(db, entry.name, entry.kind)
        for table in bookkeeping:
            db.drop(Relation(records.schema, table, "table", ours=True))
    return [*(entry.name for entry in made if entry.kind not in COMPANIONS), *bookkeeping]


def _own_entries(db: Database) -> list[Entry]:
    return [entry for entry in entries(db) if entry.kind != RATINGS and not entry.inherited]


def discard(db: Database, name: str, kind: str = "table") -> None:
    """Drop an object and its record."""
    found = object_of(db, name, kind)
    if found and found.ours:  # the user may since have put something of their own there
        db.drop(found)
    if (records := records_of(db)).tables():
        records.forget(name)
