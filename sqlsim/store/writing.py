"""Make one of our tables, or fill it anew."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlsim.engines.base import MARK, Database
from sqlsim.store import catalog, migrations
from sqlsim.store.catalog import ITEMS


def start_afresh(db: Database, name: str, columns: dict[str, str], kind: str) -> str:
    """Inside a transaction, leave an empty table keyed on its first column and rank.

    The indexes and grants that the user has put on an earlier one stay.
    """
    earlier = catalog.replaceable(db, name, kind)
    migrations.migrate(db)
    _drop_companion(db, name, kind)
    table, attachments = db.dialect.quote(name), []
    if earlier and earlier.kind == "table":
        found = db.columns(db.qualified(earlier))
        if columns.keys() <= found.keys():
            changed = {c: type_ for c, type_ in columns.items() if not _same(found[c], type_)}
            if db.empty(earlier, name, changed):
                return table
            columns, attachments = found | columns, db.attachments(earlier)
    if earlier:
        db.drop(earlier)
    _create(db, name, columns, kind)
    for statement in attachments:
        db.rows(statement)
    return table


def _same(found: str, wanted: str) -> bool:
    return found.lower() == wanted.lower()


def _create(db: Database, name: str, columns: dict[str, str], kind: str) -> None:
    quote, first = db.dialect.quote, next(iter(columns))
    parts = [f"{quote(column)} {declared}".strip() for column, declared in columns.items()]
    if db.dialect.indexed:
        # A column store needs no key: the rows arrive sorted, and it skips to them by their range.
        parts.append(f"PRIMARY KEY ({first}, rank)")
    db.rows(f"CREATE TABLE {quote(name)} /* {MARK} */ ({', '.join(parts)}){db.dialect.clustered}")
    db.mark("table", name)
    if kind == ITEMS and db.dialect.indexed:
        covered = ", ".join(dict.fromkeys(["rank", *columns]))
        db.rows(f"CREATE INDEX {quote(f'{name}_by_rank')} ON {quote(name)} ({covered})")
        for entry in catalog.entries(db):
            if catalog.items_table(entry.name) == name and not entry.inherited:
                db.share_readers(entry.name, name)


def _drop_companion(db: Database, name: str, kind: str) -> None:
    if kind not in ("neighbours", ITEMS):
        catalog.drop_items(db, name)


@contextmanager
def written_in_place(
    db: Database, name: str, sql: str, columns: dict[str, str], kind: str
) -> Iterator[int]:
    """Make a table of a long query's rows. Gives their count, in the transaction that writes."""
    table = db.dialect.quote(name)
    with db.computed(sql) as computed, db.transaction():
        if db.transactional:
            start_afresh(db, name, columns, kind)
            rows = f"SELECT * FROM {computed} ORDER BY 1 ASC, rank ASC"
            db.rows(f"INSERT INTO {table} ({', '.join(columns)}) {rows}")
        else:
            if earlier := catalog.replaceable(db, name, kind):
                db.drop(earlier)
            _drop_companion(db, name, kind)
            db.rows(f"ALTER TABLE {computed} RENAME TO {table}")
        yield db.value(f"SELECT count(*) FROM {table}")
