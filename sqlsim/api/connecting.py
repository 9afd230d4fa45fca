"""The two ways in: load ratings into a database, or connect to one that has them."""

import glob
import os
from contextlib import ExitStack, closing, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from sqlsim.api.ratings import Ratings
from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.engines.opening import file_named, open_database
from sqlsim.engines.paths import engine_of
from sqlsim.engines.sqlite import SQLite
from sqlsim.errors import Error, suggest, unknown
from sqlsim.models.parameters import count
from sqlsim.progress import working
from sqlsim.reading import Options
from sqlsim.source.source import Spec, with_guessed_columns
from sqlsim.store import catalog, ratings_table
from sqlsim.store.ratings_table import Incoming, loaded_spec
from sqlsim.store.records import OBJECTS
from sqlsim.store.tables import StoredTable

USUAL_TABLES = ("ratings", "taste_preferences")
SMALLEST_DUCKDB = 12_288  # bytes: a full disk can leave less, which would not even open


def load(
    source: object,
    db: Any = None,
    *,
    duplicates: str | None = None,
    if_exists: str = "error",
    max_per_user: int | None = None,
    **options: Any,
) -> Ratings:
    """Read a file, rows or a data frame into the table `ratings`. See docs/loading.md."""
    accepted = [field.name for field in fields(Options)]
    for option in options.keys() - accepted:
        raise unknown("option", option, [*accepted, "db", "duplicates", "if_exists"], " for load")
    cap = _cap(max_per_user)
    with ExitStack() as on_failure:
        scratch = DuckDB.private()
        on_failure.callback(scratch.close)
        # All of the input is read before the database is opened, so bad input leaves no trace.
        with working("Reading"):
            incoming = Incoming(source, Options(**options), duplicates, scratch)
        database: Database = scratch
        if db is not None:
            if (file := file_named(db)) and not file[0].exists():
                on_failure.callback(_remove_if_empty, file[0])
            database = open_database(db, create=True)
            on_failure.callback(database.close)
        # Nothing else can reach an in-memory database of ours, so it needs no ready views.
        with working("Loading"):
            report = ratings_table.write(database, incoming, if_exists, ready_views=db is not None)
        spec = loaded_spec(database)
        on_failure.pop_all()
    if db is None:
        incoming.discard()
    else:
        scratch.close()
    return Ratings(database, spec and replace(spec, max_per_user=cap), report)


def _remove_if_empty(path: Path) -> None:
    """Another process may have made the same new file, and filled it."""
    with suppress(Error, OSError):
        if engine_of(path) is SQLite or path.stat().st_size >= SMALLEST_DUCKDB:
            with closing(open_database(path, read_only=True)) as database:
                if database.relations():
                    return
        path.unlink()
        path.with_name(f"{path.name}.wal").unlink(missing_ok=True)


def connect(
    db: Any,
    table: Any = None,
    *,
    query: Any = None,
    schema: str | None = None,
    user: Any = None,
    item: Any = None,
    rating: Any = None,
    time: Any = None,
    duplicates: str | None = None,
    max_per_user: int | None = None,
    read_only: bool = False,
) -> Ratings:
    """Use ratings where they are. Nothing is created or changed."""
    if table is not None and query is not None:
        raise Error("Give a table or a query, not both.")
    if _is_parquet(db) and table is None and query is None:
        db, table = ":memory:", db
    database = open_database(db, read_only)
    if read_only:
        database.cannot_write = "This connection is read-only. Connect without read_only to write."
    try:
        columns = {"user": user, "item": item, "rating": rating, "time": time}
        spec = _spec(database, table, query, schema, columns)
        if spec:
            duplicates, cap = duplicates or spec.duplicates, _cap(max_per_user) or spec.max_per_user
            spec = replace(spec, duplicates=duplicates, max_per_user=cap)
        ratings = Ratings(database, spec)
        if spec and (duplicates or any(x is not None for x in (table, query, *columns.values()))):
            ratings._origin.refuse_repeats()  # which also finds any name that is wrong
            ratings._origin.refuse_all_text()
    except BaseException:
        database.close()
        raise
    return ratings


def _cap(max_per_user: int | None) -> int | None:
    return None if max_per_user is None else count("max_per_user", max_per_user)


def _spec(
    db: Database, table: Any, query: Any, schema: str | None, columns: dict[str, Any]
) -> Spec | None:
    ignored: dict[str, Any] = {role: None for role in ("rating", "time") if columns[role] is False}
    columns = {role: None if column is False else column for role, column in columns.items()}
    if _is_parquet(table) and isinstance(db, DuckDB):
        table, query = None, _parquet_query(table, db)
    if table is None and query is None:
        if schema is not None:
            raise Error(f"Name the table that holds the ratings in the schema {schema!r}.")
        spec = _default_spec(db)
        named = {role: column for role, column in columns.items() if column is not None}
        spec = spec and replace(spec, **named)
    elif isinstance(table, str) or isinstance(query, str):
        names = {role: getattr(column, "name", column) for role, column in columns.items()}
        spec = Spec(table, schema, query, **names)
    else:
        from sqlsim.source.selects import spec_of

        spec = spec_of(query if table is None else table, columns, db.dialect)
    spec = spec and with_guessed_columns(spec, db)
    return spec and replace(spec, **ignored)


def _default_spec(db: Database) -> Spec | None:
    """What `load` made, else the one source of the stored tables, else a table of a usual name."""
    if spec := loaded_spec(db):
        return spec
    specs = []
    for entry in catalog.entries(db):
        with suppress(Error):  # a damaged record must not stand in the way of dropping it
            specs.append(StoredTable.read(db, entry.name).spec)
    if specs and all(spec == specs[0] for spec in specs):
        return specs[0]
    for name in USUAL_TABLES:
        if db.find(name):
            return Spec(name)
    if db.find(OBJECTS):
        return None  # there is still something to refresh, list or drop
    tables = [each.name for each in db.relations() if each.kind in ("table", "view")]
    choices = suggest("ratings", tables) or "This database has no tables."
    raise Error(f"Name the table or query that holds the ratings. {choices}")


def _is_parquet(name: Any) -> bool:
    return isinstance(name, str | os.PathLike) and str(name).lower().endswith(".parquet")


def _parquet_query(name: Any, db: Database) -> str:
    """The whole path is remembered, so that a refresh works from any folder."""
    path = Path(name).expanduser().absolute()
    pattern = glob.escape(str(path)) if path.is_file() else str(path)
    if not glob.glob(pattern, recursive=True):  # noqa: PTH207
        raise unknown("file", str(name), map(str, Path(name).parent.glob("*.parquet")))
    return f"SELECT * FROM read_parquet({db.dialect.literal(pattern)})"
