"""Put new tables and their record in place of the old ones, in the way that an engine allows."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sqlsim.engines.base import MARK, Database, Relation
from sqlsim.errors import Error
from sqlsim.store import catalog, migrations, privileges
from sqlsim.store.records import OBJECTS, Entry, Records
from sqlsim.store.tables import Built

if TYPE_CHECKING:
    import pyarrow as pa


class Overtaken(Error):
    """Another build or refresh wrote the table first."""


class Content(NamedTuple):
    columns: dict[str, str]  # with their types
    rows: pa.Table | str  # or a query, which once it is staged is a table's name


Staged = list[tuple[Entry, Content]]  # the main table comes first


def publish(db: Database, built: Built, contents: dict[str, Content]) -> Built:
    """`contents` are the table's and its companions', by kind. Gives the record as it is written.

    If `built` has a revision, that is the only one to replace. Queries are worked out first, so
    that none runs under a write lock.
    """
    replacing = built.revision
    with ExitStack() as stack:
        staged, sizes = {}, {}
        for kind, (columns, rows) in contents.items():
            if isinstance(rows, str):
                rows = stack.enter_context(db.computed(rows))
            sizes[kind] = count(db, rows) if isinstance(rows, str) else len(rows)
            staged[kind] = Content(columns, rows)
        size = sizes.pop(built.kind)
        names = {kind: catalog.companion(built.name, kind) for kind in sizes}
        built = replace(built, rows=size, companions=names, companion_rows=sizes)
        built = replace(built, built_at=migrations.now(), revision=uuid.uuid4().hex)
        entries = [built.entry(), *(Entry(name, kind, {}) for kind, name in names.items())]
        put_in_place = WAYS.get(db.dialect.name, _in_one_transaction)
        put_in_place(db, [(entry, staged[entry.kind]) for entry in entries], replacing)
    return built


def count(db: Database, table: str) -> int:
    return int(db.value(f"SELECT count(*) FROM {db.dialect.quote(table)}"))


def _in_one_transaction(db: Database, tables: Staged, replacing: str) -> None:
    with db.transaction():
        before = db.remembering()
        _make_way(before, tables, replacing)
        found = [catalog.replaceable(before, entry.name, entry.kind) for entry, _ in tables]
        for (entry, content), earlier in zip(tables, found, strict=True):
            indexes = _emptied(db, entry, earlier, content.columns, beside=tables[0][0].name)
            _fill(db, entry.name, content, indexes)
        catalog.record(before, *(entry for entry, _ in tables))


def _by_renaming(db: Database, tables: Staged, replacing: str) -> None:
    """Each table carries its record as a note, and the main one arrives last."""
    _make_way(db, tables, replacing)
    for entry, content in reversed(tables):
        db.annotate(content.rows, entry.note())
        if earlier := catalog.replaceable(db, entry.name, entry.kind):
            db.drop(earlier)
        db.rows(f"ALTER TABLE {content.rows} RENAME TO {db.dialect.quote(entry.name)}")


def _in_one_rename(db: Database, tables: Staged, replacing: str) -> None:
    with db.transaction():
        before = db.remembering()
        _make_way(before, tables, replacing)
        found = [catalog.replaceable(before, entry.name, entry.kind) for entry, _ in tables]
        with in_place_of(db, found, *(entry for entry, _ in tables)) as names:
            for name, (entry, content), earlier in zip(names, tables, found, strict=True):
                _stage(db, name, content, entry.kind, earlier)


# For engines that cannot roll a new table back.
WAYS = {"spark": _by_renaming, "mysql": _in_one_rename}


@contextmanager
def in_place_of(
    db: Database, earlier: Sequence[Relation | None], *entries: Entry
) -> Iterator[list[str]]:
    """Inside a transaction, gives the names under which to make some objects, and records them.

    Where making one would commit, they are staged with a copy of the records, and all are swapped.
    """
    outgoing, names = [each for each in earlier if each], [entry.name for entry in entries]
    records = Records(db)
    if db.dialect.stages:
        migrations.migrate(db)
        records, names = Records(db, table=db.staged_name()), [db.staged_name() for _ in names]
    else:
        for each in outgoing:
            db.drop(each)
    yield names
    if not db.dialect.stages:
        catalog.record(db, *entries)
        return
    db.rows(f"CREATE TABLE {records.table} LIKE {OBJECTS}")
    db.rows(f"INSERT INTO {records.table} SELECT * FROM {OBJECTS}")
    records.write(entries)
    staged = {entry.name: name for entry, name in zip(entries, names, strict=True)}
    db.swap(staged | {OBJECTS: records.table}, [*outgoing, db.table(OBJECTS)])


def _stage(db: Database, name: str, content: Content, kind: str, earlier: Relation | None) -> None:
    """The indexes that the user has put on an earlier table stay, and grants go by the name."""
    from sqlsim.engines.mysql_bulk import fitted

    (columns, rows), quote = content, db.dialect.quote
    assert not isinstance(rows, str)
    parts = [f"{quote(each)} {fitted(each, to, rows[each])}" for each, to in columns.items()]
    is_table = earlier and earlier.kind == "table"
    if earlier and is_table and columns.keys() <= db.columns(db.qualified(earlier)).keys():
        db.rows(f"CREATE TABLE {name} LIKE {db.qualified(earlier)}")
        db.rows(f"ALTER TABLE {name} MODIFY {', MODIFY '.join(parts)}")
    else:
        parts.append(f"PRIMARY KEY ({db.dialect.spelt(_key(columns))})")
        if kind == catalog.ITEMS:
            parts.append("INDEX by_rank (`rank`)")
        db.rows(f"CREATE TABLE {name} ({', '.join(parts)}){db.dialect.table_options}")
    db.insert(name, rows)


def _make_way(db: Database, tables: Staged, replacing: str) -> None:
    (main, _), *companions = tables
    entry = catalog.lookup(db, main.name)
    if replacing and not (entry and entry.details.get("revision") == replacing):
        raise Overtaken
    had = entry.details.get("companions", ()) if entry else ()
    if not companions:
        catalog.drop_companions(db, main.name)
    elif lost := {*had} & {*catalog.COMPANIONS} - {each.kind for each, _ in companions}:
        catalog.drop_companions(db, main.name, lost)


def _fill(db: Database, name: str, content: Content, indexes: list[str]) -> None:
    table, columns = db.dialect.quote(name), content.columns
    if isinstance(content.rows, str):
        rows = f"SELECT * FROM {content.rows} ORDER BY {_key(columns)}"
        db.rows(f"INSERT INTO {table} ({', '.join(columns)}) {rows}")
    else:
        db.insert(table, content.rows)
    for statement in indexes:  # quicker to make over rows than to fill
        db.rows(statement)


def _emptied(
    db: Database, entry: Entry, earlier: Relation | None, columns: dict[str, str], beside: str
) -> list[str]:
    """Leave an empty table, and give the statements that will index it.

    The indexes and grants that the user has put on an earlier one stay.
    """
    attachments = []
    if earlier and earlier.kind == "table":
        found = db.columns(db.qualified(earlier))
        if columns.keys() <= found.keys():
            retyped = {c: to for c, to in columns.items() if found[c].lower() != to.lower()}
            if db.empty(earlier, entry.name, retyped):
                return []
            columns, attachments = found | columns, db.attachments(earlier)
    with privileges.kept(db, entry.name) if earlier else nullcontext():
        if earlier:
            db.drop(earlier)
        indexes = _create(db, entry.name, columns, entry.kind)
        if entry.name != beside:
            db.share_readers(beside, entry.name)
    return indexes + attachments


def _create(db: Database, name: str, columns: dict[str, str], kind: str) -> list[str]:
    dialect, table, indexes = db.dialect, db.dialect.quote(name), []
    parts = [f"{dialect.quote(column)} {declared}".strip() for column, declared in columns.items()]
    key = f"PRIMARY KEY ({_key(columns)})"
    # A column store needs no key: the rows arrive sorted, and it skips to them by their range.
    if dialect.clustered:
        parts.append(key)
    elif dialect.indexed:
        indexes.append(f"ALTER TABLE {table} ADD {key}")
    db.rows(f"CREATE TABLE {table} /* {MARK} */ ({', '.join(parts)}){dialect.clustered}")
    db.mark("table", name)
    if kind == catalog.ITEMS and dialect.indexed:
        covered = ", ".join(map(dialect.quote, dict.fromkeys(["rank", *columns])))
        indexes.append(f"CREATE INDEX {dialect.quote(f'{name}_by_rank')} ON {table} ({covered})")
    return indexes


def _key(columns: dict[str, str]) -> str:
    """The first column, and the rank or the set of links if there is one."""
    if "link_set" in columns:
        return ", ".join([next(iter(columns)), "link_set", *columns.keys() & {"neighbour_id"}])
    return next(iter(columns)) + ", rank" * ("rank" in columns)
