"""One way in: connect to a database that has ratings."""

import glob
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlsim.api.guessing import with_guessed_columns
from sqlsim.api.memory import within_memory
from sqlsim.api.ratings import Ratings
from sqlsim.engines.base import Database
from sqlsim.engines.opening import open_database
from sqlsim.engines.urls import refuse_mistyped
from sqlsim.errors import Advice, Error, Option, suggest, unknown
from sqlsim.models.parameters import count
from sqlsim.query.dialects import DUCKDB
from sqlsim.source.checks import refuse_all_text, refuse_repeats
from sqlsim.source.dataset import locate
from sqlsim.source.frameworks import is_django, source_of
from sqlsim.source.signals import attributes_of, goal_in
from sqlsim.source.source import Duplicates, Source
from sqlsim.store import catalog
from sqlsim.store.loaded import loaded_source
from sqlsim.store.records import OBJECTS
from sqlsim.store.tables import KIND, StoredTable

USUAL_TABLES = ("ratings", "taste_preferences")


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
    event: Any = None,
    goal: Any = None,
    attributes: Any = None,
    duplicates: Duplicates | None = None,
    max_per_user: int | None = None,
    read_only: bool = False,
) -> Ratings:
    """Use ratings where they are, in a table or a query. Nothing is created or changed.

    `db` is a path, a URL or a connection, or alone a Django model or QuerySet. A `rating` says
    how good, and a `weight` how much.
    `rating=False` or `time=False` ignores a column that would be recognised by its name.

    `event` is the column that gives each row's kind, and `goal` the kind or kinds that count as
    having an item. `attributes` is a table, query, file or data frame of the items' ids and then
    what describes them.

    >>> sqlsim.connect("shop.db", "order_lines", user="order_id", item="sku", weight="quantity")
    """
    if table is not None and query is not None:
        raise Error("Give a table or a query, not both.")
    if _is_parquet(db) and table is None and query is None:
        db, table = ":memory:", db
    if is_django(db) and table is None and query is None:
        from sqlsim.source.querysets import connection_of

        db, table = connection_of(db), db
    database = open_database(db, read_only)
    if read_only:
        database.cannot_write = "This connection is read-only. Connect without read_only to write."
    try:
        columns = {"user": user, "item": item, "rating": rating, "weight": weight, "time": time}
        columns["event"] = event
        source = _source(database, table, query, schema, columns)
        if source:
            cap = optional_cap(max_per_user) or source.max_per_user
            source = replace(source, duplicates=duplicates or source.duplicates, max_per_user=cap)
            source = _with_signals(source, database, goal, attributes)
        ratings = Ratings(database, source)
        if source and (duplicates or any(x is not None for x in (table, query, *columns.values()))):
            data = locate(database, source)  # which finds any name that is wrong
            refuse_repeats(data)
            refuse_all_text(data)
    except BaseException:
        database.close()
        raise
    return ratings


def optional_cap(max_per_user: int | None) -> int | None:
    return None if max_per_user is None else count("max_per_user", max_per_user)


def _with_signals(source: Source, db: Database, goal: Any, attributes: Any) -> Source:
    source = replace(source, goal=source.goal if source.event else ())
    if goal is not None or (source.event and not source.goal):
        data = locate(db, replace(source, goal=("",)))
        if data.schema.evidence:
            raise Error("The ", Option("goal"), " was settled by load. Load again to change it.")
        source = replace(source, goal=goal_in(data, goal))
    if attributes is None:
        return source
    described = None if attributes is False else attributes_of(attributes, db)
    return replace(source, attributes=described)


def _source(
    db: Database, table: Any, query: Any, schema: str | None, columns: dict[str, Any]
) -> Source | None:
    ignored: dict[str, Any] = {role: None for role in columns if columns[role] is False}
    if columns["weight"] and not columns["rating"]:
        ignored["rating"] = None
    columns = {role: None if column is False else column for role, column in columns.items()}
    if _is_parquet(table) and db.dialect is DUCKDB:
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
