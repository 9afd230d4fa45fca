"""Make one of our tables, or fill it anew."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlsim.engines.base import MARK, Database
from sqlsim.store import catalog, migrations


def start_afresh(db: Database, name: str, columns: dict[str, str], kind: str) -> str:
    """Inside a transaction, leave an empty table keyed on its first column and rank."""
    earlier = catalog.replaceable(db, name, kind)
    migrations.migrate(db)
    table = db.dialect.quote(name)
    if earlier and earlier.kind == "table" and db.dialect.indexed:
        # Emptying it keeps the grants, indexes and views that the user has put on it.
        kept = db.dialect.quote(earlier.name)
        if earlier.name == name and _same(db.columns(kept), columns):
            db.rows(f"DELETE FROM {kept}")
            return kept
    if earlier:
        db.drop(earlier)
    parts = [f"{column} {declared}".strip() for column, declared in columns.items()]
    if db.dialect.indexed:
        # A column store needs no key: the rows arrive sorted, and it skips to them by their range.
        parts.append(f"PRIMARY KEY ({next(iter(columns))}, rank)")
    db.rows(f"CREATE TABLE {table} /* {MARK} */ ({', '.join(parts)}){db.dialect.clustered}")
    db.mark("table", name)
    return table


def _same(found: dict[str, str], wanted: dict[str, str]) -> bool:
    return str(found).lower() == str(wanted).lower()


@contextmanager
def written_in_place(
    db: Database, name: str, sql: str, columns: dict[str, str], kind: str
) -> Iterator[int]:
    """Make a table of a long query's rows. Gives their count, in the transaction that writes."""
    table = db.dialect.quote(name)
    with db.computed(sql) as computed, db.transaction():
        if db.transactional:
            start_afresh(db, name, columns, kind)
            db.rows(f"INSERT INTO {table} SELECT * FROM {computed} ORDER BY 1, rank")
        else:
            if earlier := catalog.replaceable(db, name, kind):
                db.drop(earlier)
            db.rows(f"ALTER TABLE {computed} RENAME TO {table}")
        yield db.value(f"SELECT count(*) FROM {table}")
