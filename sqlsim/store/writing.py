"""Make one of our tables, or fill it anew."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from sqlsim.engines.base import MARK, Database
from sqlsim.store import catalog, privileges
from sqlsim.store.catalog import COMPANIONS, ITEMS


@contextmanager
def afresh(db: Database, name: str, columns: dict[str, str], kind: str) -> Iterator[str]:
    """Inside a transaction, an empty table to fill.

    The indexes and grants that the user has put on an earlier one stay.
    """
    earlier = catalog.replaceable(db, name, kind)
    _drop_companions(db, name, kind)
    table, attachments = db.dialect.quote(name), []
    if earlier and earlier.kind == "table":
        found = db.columns(db.qualified(earlier))
        if columns.keys() <= found.keys():
            retyped = {c: to for c, to in columns.items() if found[c].lower() != to.lower()}
            if db.empty(earlier, name, retyped):
                yield table
                return
            columns, attachments = found | columns, db.attachments(earlier)
    with privileges.kept(db, name) if earlier else nullcontext():
        if earlier:
            db.drop(earlier)
        indexes = _create(db, name, columns, kind)
    yield table
    for statement in (*indexes, *attachments):  # quicker to make over rows than to fill
        db.rows(statement)


def _create(db: Database, name: str, columns: dict[str, str], kind: str) -> list[str]:
    """Make the table, and give the statements that will index it."""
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
    if kind == ITEMS and dialect.indexed:
        covered = ", ".join(map(dialect.quote, dict.fromkeys(["rank", *columns])))
        indexes.append(f"CREATE INDEX {dialect.quote(f'{name}_by_rank')} ON {table} ({covered})")
    if kind in COMPANIONS and dialect.indexed:
        for entry in catalog.entries(db):
            if catalog.companion(entry.name, kind) == name and not entry.inherited:
                db.share_readers(entry.name, name)
    return indexes


def _key(columns: dict[str, str]) -> str:
    """The first column, and the rank if there is one."""
    return next(iter(columns)) + ", rank" * ("rank" in columns)


def _drop_companions(db: Database, name: str, kind: str) -> None:
    if kind not in ("neighbours", *COMPANIONS):
        catalog.drop_companions(db, name)


@contextmanager
def written_in_place(
    db: Database, name: str, sql: str, columns: dict[str, str], kind: str
) -> Iterator[int]:
    """Make a table of a long query's rows. Gives their count, in the transaction that writes."""
    table = db.dialect.quote(name)
    with db.computed(sql) as computed, db.transaction():
        if db.transactional:
            rows = f"SELECT * FROM {computed} ORDER BY {_key(columns)}"
            with afresh(db, name, columns, kind):
                db.rows(f"INSERT INTO {table} ({', '.join(columns)}) {rows}")
        else:
            if earlier := catalog.replaceable(db, name, kind):
                db.drop(earlier)
            _drop_companions(db, name, kind)
            db.rows(f"ALTER TABLE {computed} RENAME TO {table}")
        yield db.value(f"SELECT count(*) FROM {table}")
