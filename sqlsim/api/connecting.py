"""The two ways in: load ratings into a database, or connect to one that has them."""

import glob
import os
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Never

from sqlsim.api.memory import within_memory
from sqlsim.api.ratings import Ratings
from sqlsim.build import loading
from sqlsim.build.loading import Incoming, loaded_source
from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.engines.opening import file_named, open_database
from sqlsim.engines.paths import engine_of
from sqlsim.engines.sqlite import SQLite
from sqlsim.engines.urls import refuse_mistyped
from sqlsim.errors import Advice, Error, Option, suggest, unknown
from sqlsim.models.parameters import count
from sqlsim.progress import working
from sqlsim.reading.options import Column, Options
from sqlsim.source.checks import refuse_all_text, refuse_repeats
from sqlsim.source.dataset import locate
from sqlsim.source.frameworks import is_django, source_of
from sqlsim.source.source import Duplicates, Source, with_guessed_columns
from sqlsim.store import catalog
from sqlsim.store.records import OBJECTS
from sqlsim.store.tables import KIND, StoredTable

USUAL_TABLES = ("ratings", "taste_preferences")
SMALLEST_DUCKDB = 12_288  # bytes: a full disk can leave less, which would not even open


@within_memory
def load(
    source: object,
    db: Any = None,
    *,
    user: Column | None = None,
    item: Column | None = None,
    rating: Column | Literal[False] | None = None,
    weight: Column | Literal[True] | None = None,
    time: Column | Literal[False] | None = None,
    query: str | None = None,
    baskets: bool | None = None,
    wide: Literal["users", "items"] | None = None,
    skip_columns: Column | Sequence[Column] | None = None,
    missing: str | float | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    quote: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    comments: bool | None = None,
    sheet: str | int | None = None,
    date_format: str | None = None,
    duplicates: Duplicates | None = None,
    if_exists: Literal["error", "append", "replace"] = "error",
    max_per_user: int | None = None,
    **misspelled: Never,
) -> Ratings:
    """Read a file, rows or a data frame into the table `ratings`, in `db` or else in memory.

    What is left out is recognised from the source, or asked for by an error that names the option.
    A column is a name, or a position from 1. docs/loading.md describes each option.

    >>> sqlsim.load("ratings.csv", "films.db")
    >>> sqlsim.load("orders.xlsx", weight="quantity", query="SELECT * FROM file WHERE quantity > 0")
    >>> sqlsim.load("groceries.csv", baskets=True)
    >>> sqlsim.load("survey.csv", wide="users", skip_columns="Remarks", missing=99)
    """
    given = dict(locals())
    for name in misspelled:
        raise unknown("option", name, given.keys() - {"source", "misspelled"}, " for load")
    options = Options(**{name: given[name] for name in Options.names()})
    cap = _cap(max_per_user)
    with ExitStack() as on_failure:
        scratch = DuckDB.private()
        on_failure.callback(scratch.close)
        # All of the input is read before the database is opened, so bad input leaves no trace.
        with working("Reading"):
            incoming = Incoming(source, options, duplicates, scratch)
            outsized = incoming.outsized_hints()
        database: Database = scratch
        if db is not None:
            if (file := file_named(db)) and not file[0].exists():
                on_failure.callback(_remove_if_empty, file[0])
            database = open_database(db, create=True)
            on_failure.callback(database.close)
        # Nothing else can reach an in-memory database of ours, so it needs no ready views.
        with working("Loading"):
            report = loading.write(database, incoming, if_exists, ready_views=db is not None)
        loaded = loaded_source(database)
        on_failure.pop_all()
    if db is None:
        incoming.discard()
    else:
        scratch.close()
    report = replace(report, hints=report.hints + outsized)
    return Ratings(database, loaded and replace(loaded, max_per_user=cap), report)


def _remove_if_empty(path: Path) -> None:
    """Another process may have made the same new file, and filled it."""
    with suppress(Error, OSError):
        if engine_of(path) is SQLite or path.stat().st_size >= SMALLEST_DUCKDB:
            with closing(open_database(path, read_only=True)) as database:
                if database.relations():
                    return
        path.unlink()
        path.with_name(f"{path.name}.wal").unlink(missing_ok=True)


@within_memory
def connect(
    db: Any,
    table: Any = None,
    *,
    query: Any = None,
    schema: str | None = None,
    user: Any = None,
    item: Any = None,
    rating: Any = None,
    weight: Any = None,
    time: Any = None,
    duplicates: Duplicates | None = None,
    max_per_user: int | None = None,
    read_only: bool = False,
) -> Ratings:
    """Use ratings where they are, in a table or a query. Nothing is created or changed.

    `db` is a path, a URL or a connection, or alone a Django model or QuerySet. A `rating` says
    how good, and a `weight` how much.
    `rating=False` or `time=False` ignores a column that would be recognised by its name.

    >>> sqlsim.connect("shop.db", "order_lines", user="order_id", item="sku", weight="quantity")
    """
    if table is not None and query is not None:
        raise Error("Give a table or a query, not both.")
    if _is_parquet(db) and table is None and query is None:
        db, table = ":memory:", db
    if is_django(db) and table is None and query is None:
        from sqlsim.django.querysets import connection_of

        db, table = connection_of(db), db
    database = open_database(db, read_only)
    if read_only:
        database.cannot_write = "This connection is read-only. Connect without read_only to write."
    try:
        columns = {"user": user, "item": item, "rating": rating, "weight": weight, "time": time}
        source = _source(database, table, query, schema, columns)
        if source:
            rule, cap = duplicates or source.duplicates, _cap(max_per_user) or source.max_per_user
            source = replace(source, duplicates=rule, max_per_user=cap)
        ratings = Ratings(database, source)
        if source and (duplicates or any(x is not None for x in (table, query, *columns.values()))):
            here = locate(database, source)  # which finds any name that is wrong
            refuse_repeats(here)
            refuse_all_text(here)
    except BaseException:
        database.close()
        raise
    return ratings


def _cap(max_per_user: int | None) -> int | None:
    return None if max_per_user is None else count("max_per_user", max_per_user)


def _source(
    db: Database, table: Any, query: Any, schema: str | None, columns: dict[str, Any]
) -> Source | None:
    ignored: dict[str, Any] = {role: None for role in columns if columns[role] is False}
    if columns["weight"] and not columns["rating"]:
        ignored["rating"] = None
    columns = {role: None if column is False else column for role, column in columns.items()}
    if _is_parquet(table) and isinstance(db, DuckDB):
        table, query = None, _parquet_query(table, db)
    if table is None and query is None:
        if schema is not None:
            raise Error(f"Name the table in the schema {schema!r} with ", Option("table="), ".")
        source = _default_source(db)
        named = {role: column for role, column in columns.items() if column is not None}
        source = source and replace(source, **named)
    elif isinstance(table, str) or isinstance(query, str):
        names = {role: getattr(column, "name", column) for role, column in columns.items()}
        if table and (schema or "." not in table):
            schema = db.pool.schemas.get(schema, schema)
        source = Source(table, schema, query, **names)
    else:
        source = source_of(query if table is None else table, columns, db)
    source = source and with_guessed_columns(source, db)
    return source and replace(source, **ignored)


def _default_source(db: Database) -> Source | None:
    """What `load` made, else the one source of the stored tables, else a table of a usual name."""
    if source := loaded_source(db):
        return source
    sources = []
    for entry in (each for each in catalog.entries(db) if each.kind == KIND):
        with suppress(Error):  # a damaged record must not stand in the way of dropping it
            sources.append(StoredTable.of(db, entry).source)
    if sources and all(source == sources[0] for source in sources):
        return sources[0]
    for name in USUAL_TABLES:
        if db.find(name):
            return Source(name)
    if db.find(OBJECTS):
        return None  # there is still something to refresh, list or drop
    tables = [each.name for each in db.relations() if each.kind in ("table", "view")]
    choices = suggest("ratings", tables) or "This database has no tables."
    where = Advice(
        "the table or query that holds the ratings", "the ratings with --table or --query"
    )
    raise Error("Name ", where, f". {choices}")


def _is_parquet(name: Any) -> bool:
    return isinstance(name, str | os.PathLike) and str(name).lower().endswith(".parquet")


def _parquet_query(name: Any, db: Database) -> str:
    """The whole path is remembered, so that a refresh works from any folder."""
    path = Path(name).expanduser().absolute()
    pattern = glob.escape(str(path)) if path.is_file() else str(path)
    if not glob.glob(pattern, recursive=True):  # noqa: PTH207
        refuse_mistyped(name)
        raise unknown("file", str(name), map(str, Path(name).parent.glob("*.parquet")))
    return f"SELECT * FROM read_parquet({db.dialect.literal(pattern)})"
