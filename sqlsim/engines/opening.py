"""From whatever the user calls a database to its backend."""

from __future__ import annotations

import os
import re
import sqlite3
from pathlib import Path
from typing import Any

import duckdb

from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.engines.handles import Held
from sqlsim.engines.paths import open_path
from sqlsim.engines.sqlite import SQLite
from sqlsim.errors import Error, unknown

URL = re.compile(r"([\w+]+)://")
ENGINES = ("sqlite", "duckdb", "postgresql")


def open_database(target: Any, read_only: bool = False, create: bool = False) -> Database:
    if isinstance(target, sqlite3.Connection):
        return SQLite(Held(target, owned=False))
    if isinstance(target, duckdb.DuckDBPyConnection):
        return DuckDB(Held(target, owned=False))
    if _comes_from(target, "psycopg"):
        return _backend("postgresql")(Held(target, owned=False))
    if _comes_from(target, "pyspark") and hasattr(target, "catalog"):
        from sqlsim.engines.spark import Spark

        return Spark(Held(target, owned=False))
    if isinstance(target, str) and not URL.match(target) and "password=" in target:
        raise Error("Give a server as a URL: postgresql://user:password@host/database.")
    if isinstance(target, str) and target in (":memory:", "duckdb://", "duckdb:///:memory:"):
        return DuckDB.private()
    if isinstance(target, str) and target in ("sqlite://", "sqlite:///:memory:"):
        return SQLite.open(None)
    if file := file_named(target):
        return open_path(*file, read_only=read_only, create=create)
    return _through_sqlalchemy(target)


def _comes_from(target: object, package: str) -> bool:
    """Without importing it: it is an extra."""
    return any(each.__module__.partition(".")[0] == package for each in type(target).__mro__)


def file_named(target: Any) -> tuple[Path, type[SQLite | DuckDB]] | None:
    """The file that a path or URL names, and the engine that a new one would get."""
    if isinstance(target, str) and target == ":memory:":
        return None
    if isinstance(target, os.PathLike) or (isinstance(target, str) and not URL.match(target)):
        path = Path(target).expanduser()
        return path, DuckDB if path.suffix.lower() == ".duckdb" else SQLite
    if isinstance(target, str) or type(target).__name__ == "URL":
        url = _parse_url(target)
        backend = url.get_backend_name()
        names_file = url.database not in (None, "", ":memory:") and "uri" not in url.query
        if backend in ("sqlite", "duckdb") and names_file:
            return Path(url.database), DuckDB if backend == "duckdb" else SQLite
    return None


def _parse_url(url: Any) -> Any:
    import sqlalchemy as sa

    try:
        return sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise Error("Cannot read the database URL. Write it as engine://host/database.") from None


def _through_sqlalchemy(target: Any) -> Database:
    import sqlalchemy as sa

    from sqlsim.engines.alchemy import BINDS, Borrowed

    if isinstance(target, str | sa.URL):
        url = _parse_url(target)
        if url.get_backend_name() in ("postgres", "postgresql"):
            if "@" in (url.host or "") + (url.database or ""):  # an error would show that part
                raise Error("Write any @ or / in the URL's password as %40 or %2F.")
            url = url.set(drivername="postgresql+psycopg")
        backend = _backend(url.get_backend_name())
        engine = sa.create_engine(url, isolation_level="AUTOCOMMIT")
        return backend(Borrowed(engine, owned=True))
    if not isinstance(target, BINDS):
        raise Error(
            f"Cannot use a {type(target).__name__} as a database. Give a path, a URL, a sqlite3,"
            " duckdb or psycopg connection, a SQLAlchemy Engine, Connection or Session, or a"
            " SparkSession."
        )
    handle = Borrowed(target)
    return _backend(handle.engine.dialect.name)(handle)


def _backend(name: str) -> type[Database]:
    if name not in ENGINES:
        raise unknown("engine", name, ENGINES)
    if name != "postgresql":
        return SQLite if name == "sqlite" else DuckDB
    try:
        from sqlsim.engines.postgres import Postgres
    except ImportError:
        raise Error("PostgreSQL needs psycopg. Install sqlsim with its postgres extra.") from None
    return Postgres
