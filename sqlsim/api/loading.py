"""One way in: load ratings into a database."""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Never

from sqlsim.api.connecting import optional_cap
from sqlsim.api.memory import within_memory
from sqlsim.api.ratings import Ratings
from sqlsim.build import loading
from sqlsim.build.loading import Incoming
from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.engines.opening import file_named, open_database
from sqlsim.engines.paths import engine_of
from sqlsim.engines.sqlite import SQLite
from sqlsim.errors import Error, unknown
from sqlsim.progress import working
from sqlsim.reading.options import Column, Options
from sqlsim.source.source import Duplicates
from sqlsim.store.loaded import loaded_source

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
    event: Column | Literal[False] | None = None,
    goal: Any = None,
    attributes: Any = None,
    query: str | None = None,
    baskets: bool | None = None,
    wide: Literal["users", "items"] | None = None,
    skip_columns: Column | Sequence[Column] | None = None,
    missing: str | float | Sequence[str | float] | None = None,
    item_separator: str | None = None,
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
    >>> sqlsim.load("events.csv", event="event_type", goal="purchase", attributes="products.csv")
    >>> sqlsim.load("groceries.csv", baskets=True)
    >>> sqlsim.load("survey.csv", wide="users", skip_columns="Remarks", missing=99)
    """
    given = dict(locals())
    for name in misspelled:
        raise unknown("option", name, given.keys() - {"source", "misspelled"}, " for load")
    options = Options(**{name: given[name] for name in Options.names()})
    cap = optional_cap(max_per_user)
    with ExitStack() as on_failure:
        scratch = DuckDB.private()
        on_failure.callback(scratch.close)
        # All of the input is read before the database is opened, so bad input leaves no trace.
        with working("Reading"):
            incoming = Incoming(source, options, duplicates, scratch)
            if if_exists != "append":
                incoming.require_goal(goal)
            outsized = incoming.outsized_hints()
        database: Database = scratch
        if db is not None:
            if (file := file_named(db)) and not file[0].exists():
                on_failure.callback(_remove_if_empty, file[0])
            database = open_database(db, create=True)
            on_failure.callback(database.close)
        # Nothing else can reach an in-memory database of ours, so it needs no ready views.
        with working("Loading"):
            report = loading.write(database, incoming, if_exists, db is not None, attributes)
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
