"""From whatever the user calls a database to its backend."""

from __future__ import annotations

import os
import re
import sqlite3
from importlib import import_module
from pathlib import Path
from typing import Any

import duckdb

from sqlsim.engines import urls
from sqlsim.engines.base import Database
from sqlsim.engines.connections import Connection, DriverPool, Pool, SinglePool
from sqlsim.engines.duck import DuckDB
from sqlsim.engines.paths import open_path
from sqlsim.engines.postgres import Postgres, Psycopg
from sqlsim.engines.sqlite import SQLite
from sqlsim.errors import Error, unknown

URL = re.compile(r"([\w+]+)://")
ENGINES = ("sqlite", "duckdb", "postgresql")
POSTGRES_DRIVERS = ("psycopg", "psycopg2", "asyncpg")
# By the scheme of a URL, or the package of a driver.
UNSERVED = {
    "MySQL": ("mysql", "mariadb", "pymysql", "MySQLdb", "aiomysql", "asyncmy"),
    "SQL Server": ("mssql", "sqlserver", "pymssql", "pyodbc"),
    "Oracle": ("oracle", "oracledb", "cx_Oracle"),
}


def open_database(target: Any, read_only: bool = False, create: bool = False) -> Database:
    if isinstance(target, sqlite3.Connection):
        return SQLite(SinglePool(Connection(target)))
    if isinstance(target, duckdb.DuckDBPyConnection):
        return DuckDB(SinglePool(target))
    if isinstance(target, str) and target in (":memory:", "duckdb://", "duckdb:///:memory:"):
        return DuckDB.private()
    if isinstance(target, str) and target in ("sqlite://", "sqlite:///:memory:"):
        return SQLite.open(None)
    if file := file_named(target):
        return open_path(*file, read_only=read_only, create=create)
    if isinstance(target, str) or type(target).__name__ == "URL":
        return _open_url(target)
    return _open_object(target)


def file_named(target: Any) -> tuple[Path, type[SQLite | DuckDB]] | None:
    """The file that a path or URL names, and the engine that a new one would get."""
    if isinstance(target, str) and target == ":memory:":
        return None
    if isinstance(target, os.PathLike) or (isinstance(target, str) and not URL.match(target)):
        path = Path(target).expanduser()
        urls.refuse_mistyped(path)
        return path, DuckDB if path.suffix.lower() == ".duckdb" else SQLite
    if isinstance(target, str) or type(target).__name__ == "URL":
        url = urls.parsed(target)
        engine = url.get_backend_name()
        names_file = url.database not in (None, "", ":memory:") and "uri" not in url.query
        if engine in ("sqlite", "duckdb") and names_file:
            urls.refuse_mistyped(url.database)
            return Path(url.database), DuckDB if engine == "duckdb" else SQLite
    return None


def _open_url(target: Any) -> Database:
    url = urls.parsed(target)
    engine = url.get_backend_name().lower()
    if engine in ("postgres", "postgresql"):
        return urls.open_server(target)
    if engine not in ENGINES:
        _refuse_unserved({engine})
        raise unknown("engine", engine, ENGINES)
    import sqlalchemy as sa

    if url.username or url.password:
        raise Error(f"A {engine} URL has no user or password. Write it as {engine}:///path.")
    return _open_bind(sa.create_engine(url, isolation_level="AUTOCOMMIT"), owned=True)


def _open_bind(bind: Any, owned: bool = False) -> Database:
    from sqlsim.engines.alchemy import AlchemyPool

    pool = AlchemyPool(bind, owned)
    dialect = pool.engine.dialect
    if dialect.name == "postgresql" and dialect.driver not in POSTGRES_DRIVERS:
        raise _unserved_driver(dialect.driver)
    return backend(dialect.name, dialect.loaded_dbapi, pool)


def backend(engine: str, dbapi: Any, pool: Pool) -> Database:
    """For a framework's connections. `dbapi` is their driver's module."""
    if engine == "postgresql":
        return Postgres(pool, dbapi.Error)
    if engine not in ENGINES:
        raise _unserved(engine)
    return DuckDB(pool) if engine == "duckdb" else SQLite(pool)


def _open_object(target: Any) -> Database:
    """Known by its package, which is not imported: each is an extra."""
    packages = {each.__module__.partition(".")[0] for each in type(target).__mro__}
    is_async = any(each.__name__.lower().startswith("async") for each in type(target).__mro__)
    if "sqlalchemy" in packages:
        from sqlsim.engines.alchemy import BINDS

        target = (
            getattr(target, "sync_engine", target)
            if type(target).__name__ == "AsyncEngine"
            else target
        )
        if isinstance(target, BINDS):
            return _open_bind(target)
    if "django" in packages and hasattr(target, "vendor"):
        from sqlsim.django.connection import open_django

        return open_django(target)
    if is_async or packages & {"asyncpg", "aiosqlite"}:
        from sqlsim.engines.alchemy import OUTSIDE_RUN_SYNC

        raise Error(
            f"{OUTSIDE_RUN_SYNC} With no SQLAlchemy, give sqlsim the database's URL or path."
        )
    if packages & {"psycopg", "psycopg2", "psycopg_pool"}:
        error = import_module("psycopg2" if "psycopg2" in packages else "psycopg").Error
        if hasattr(target, "getconn"):
            return Postgres(DriverPool(target, Psycopg, error), error)
        if hasattr(target, "autocommit"):
            return Postgres(SinglePool(Psycopg(target)), error)
    if "pyspark" in packages and hasattr(target, "catalog"):
        from sqlsim.engines.spark import Spark

        return Spark(SinglePool(target))
    if "pg8000" in packages:
        raise _unserved_driver("pg8000")
    _refuse_unserved(packages)
    raise Error(
        f"Cannot use a {type(target).__name__} as a database. Give a path, a URL, a sqlite3,"
        " duckdb, psycopg or psycopg2 connection or pool, a SQLAlchemy Engine, Connection or"
        " Session, Django's connection, or a SparkSession."
    )


def _refuse_unserved(names: set[str]) -> None:
    for engine, signs in UNSERVED.items():
        if names.intersection(signs):
            raise _unserved(engine)


def _unserved(engine: str) -> Error:
    return Error(
        f"sqlsim does not run in {engine}: it serves SQLite, DuckDB, PostgreSQL and Spark. Read the"
        " ratings with your own driver, and give the rows or a data frame to sqlsim.load. Then"
        " export the lists, and import them there."
    )


def _unserved_driver(name: str) -> Error:
    return Error(
        f"sqlsim reaches PostgreSQL through psycopg, psycopg2 or asyncpg, and not {name}."
        " Give it the database's URL, and it will connect by itself."
    )
