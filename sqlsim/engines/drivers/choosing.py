"""The backend for each driver that sqlsim serves. A driver is imported only when it is chosen."""

from importlib import import_module

from sqlsim.engines.base import Database
from sqlsim.engines.drivers.driver import Driver
from sqlsim.engines.duck import DuckDB
from sqlsim.engines.handles import Handle
from sqlsim.engines.sqlite import SQLite
from sqlsim.errors import Error

POSTGRES_DRIVERS = {
    "psycopg": ("with_psycopg", "Psycopg"),
    "psycopg_async": ("with_psycopg", "AsyncPsycopg"),
    "psycopg2": ("with_psycopg2", "Psycopg2"),
    "asyncpg": ("with_asyncpg", "Asyncpg"),
}


def backend(engine: str, driver: str, handle: Handle) -> Database:
    if engine == "duckdb":
        return DuckDB(handle)  # type: ignore[arg-type]
    if engine == "sqlite":
        return SQLite(handle)
    if engine != "postgresql":
        raise unserved(engine)
    from sqlsim.engines.postgres import Postgres

    return Postgres(handle, postgres_driver(driver))


def postgres_driver(name: str) -> type[Driver]:
    if name not in POSTGRES_DRIVERS:
        raise Error(
            f"sqlsim reaches PostgreSQL through psycopg, psycopg2 or asyncpg, and not {name}."
            " Give it the database's URL, and it will connect by itself."
        )
    module, adapter = POSTGRES_DRIVERS[name]
    chosen: type[Driver] = getattr(import_module(f"{__package__}.{module}"), adapter)
    return chosen


def unserved(engine: str) -> Error:
    return Error(
        f"sqlsim does not run in {engine}: it serves SQLite, DuckDB, PostgreSQL and Spark. Read the"
        " ratings with your own driver, and give the rows or a data frame to sqlsim.load. Then"
        " export the lists, and import them there."
    )
