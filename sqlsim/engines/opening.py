"""From whatever the user calls a database to its backend."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from sqlsim.engines import BACKENDS, backend, urls
from sqlsim.engines.base import Database
from sqlsim.engines.connections import OUTSIDE_RUN_SYNC, Connection, DriverPool, SinglePool
from sqlsim.engines.paths import open_path
from sqlsim.errors import Error, unknown

URL = re.compile(r"([\w+]+)://")
IN_MEMORY = (":memory:", "duckdb://", "duckdb:///:memory:", "sqlite://", "sqlite:///:memory:")
DRIVERS: dict[str, tuple[str, ...]] = {"postgresql": ("psycopg", "psycopg2", "asyncpg")}
DRIVERS |= dict.fromkeys(("mysql", "mariadb"), ("pymysql", "mysqldb"))
# By the scheme of a URL, a framework's name for the engine, or the package of a driver.
UNSERVED = {
    "SQL Server": ("mssql", "sqlserver", "microsoft", "pymssql", "pyodbc"),
    "Oracle": ("oracle", "oracledb", "cx_Oracle"),
}


def open_database(target: Any, read_only: bool = False, create: bool = False) -> Database:
    if file := file_named(target):
        opened = open_path(*file, read_only=read_only, create=create)
    else:
        opened = _open_url(target) if _is_url(target) else _open_object(target)
    return cast(Database, opened)


def file_named(target: Any) -> tuple[Path, str] | None:
    """The file that a path or URL names, and the engine that a new one would get."""
    if not _is_url(target):
        if not isinstance(target, str | os.PathLike):
            return None
        path = Path(target).expanduser()
        urls.refuse_mistyped(path)
        return path, "duckdb" if path.suffix.lower() == ".duckdb" else "sqlite"
    if target in IN_MEMORY:
        return None
    url = urls.parsed(target)
    engine = url.get_backend_name()
    names_file = url.database not in (None, "", ":memory:") and "uri" not in url.query
    if engine in ("sqlite", "duckdb") and names_file:
        urls.refuse_mistyped(url.database)
        return Path(url.database), engine
    return None


def _is_url(target: Any) -> bool:
    if isinstance(target, str):
        return target in IN_MEMORY or bool(URL.match(target))
    return type(target).__name__ == "URL"


def _open_url(target: Any) -> Any:
    if target in IN_MEMORY:
        return backend("sqlite").open(None) if "sqlite" in target else backend("duckdb").private()
    url = urls.parsed(target)
    engine = url.get_backend_name().lower()
    if engine in ("postgres", "postgresql"):
        return urls.open_postgres(target)
    if engine in ("mysql", "mariadb"):
        return urls.open_mysql(target)
    _served(engine)
    import sqlalchemy as sa

    if url.username or url.password:
        raise Error(f"A {engine} URL has no user or password. Write it as {engine}:///path.")
    return _open_bind(sa.create_engine(url, isolation_level="AUTOCOMMIT"), owned=True)


def _open_bind(bind: Any, owned: bool = False) -> Any:
    from sqlsim.engines.alchemy import AlchemyPool

    pool = AlchemyPool(bind, owned)
    dialect = pool.engine.dialect
    if dialect.driver not in DRIVERS.get(dialect.name, [dialect.driver]):
        raise _unserved_driver(dialect.name, dialect.driver)
    return _served(dialect.name)(pool, dialect.loaded_dbapi.Error)


def _open_object(target: Any) -> Any:
    """Known by its classes, whose packages are not imported: most are extras."""
    packages = {each.__module__.partition(".")[0] for each in type(target).__mro__}
    classes = {each.__name__ for each in type(target).__mro__}
    if "sqlite3" in packages and "Connection" in classes:
        return backend("sqlite")(SinglePool(Connection(target)))
    if "DuckDBPyConnection" in classes:
        return backend("duckdb")(SinglePool(target))
    if "sqlalchemy" in packages and classes & {"Engine", "Connection", "Session", "scoped_session"}:
        return _open_bind(target)
    if "AsyncEngine" in classes:
        return _open_bind(target.sync_engine)
    if "django" in packages and hasattr(target, "vendor"):
        from sqlsim.engines.django import DjangoPool

        return _served(target.vendor)(DjangoPool(target), target.Database.Error)
    if packages & {"asyncpg", "aiosqlite"} or any(c.lower().startswith("async") for c in classes):
        raise Error(
            f"{OUTSIDE_RUN_SYNC} With no SQLAlchemy, give sqlsim the database's URL or path."
        )
    if packages & {"psycopg", "psycopg2", "psycopg_pool"}:
        from sqlsim.engines.postgres_session import Psycopg

        error = import_module("psycopg2" if "psycopg2" in packages else "psycopg").Error
        if hasattr(target, "getconn"):
            return backend("postgresql")(DriverPool(target, Psycopg, error), error)
        if hasattr(target, "autocommit"):
            return backend("postgresql")(SinglePool(Psycopg(target)), error)
    if (driver := packages & {"pymysql", "MySQLdb"}) and "Connection" in classes:
        from sqlsim.engines.mysql import Bare, MySQL

        return MySQL(SinglePool(Bare(target)), import_module(min(driver)).Error)
    if "pyspark" in packages and hasattr(target, "catalog"):
        from sqlsim.engines.spark import Spark

        return Spark(SinglePool(target))
    for package in packages & {"pg8000", "mysql", "mariadb", "aiomysql", "asyncmy"}:
        raise _unserved_driver("postgresql" if package == "pg8000" else "mysql", package)
    _refuse_unserved(packages)
    raise Error(
        f"Cannot use a {type(target).__name__} as a database. Give a path, a URL, a sqlite3,"
        " duckdb, psycopg, psycopg2, PyMySQL or mysqlclient connection, a SQLAlchemy Engine,"
        " Connection or Session, Django's connection, or a SparkSession."
    )


def _served(engine: str) -> Any:
    _refuse_unserved({engine})
    if engine not in BACKENDS:
        raise unknown("engine", engine, BACKENDS)
    return backend(engine)


def _refuse_unserved(names: set[str]) -> None:
    for engine, signs in UNSERVED.items():
        if names.intersection(signs):
            raise Error(
                f"sqlsim does not run in {engine}: it serves SQLite, DuckDB, PostgreSQL, MySQL and"
                " Spark. Read the ratings with your own driver, and give the rows or a data frame"
                " to sqlsim.load. Then export the lists, and import them there."
            )


def _unserved_driver(engine: str, name: str) -> Error:
    return Error(
        f"sqlsim reaches {engine} through {' or '.join(DRIVERS[engine])}, and not {name}."
        " Give it the database's URL, and it will connect by itself."
    )
