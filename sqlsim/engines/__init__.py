"""One small backend for each engine, behind `Database`."""

from pkgutil import resolve_name
from typing import Any

# By SQLAlchemy's and Django's name for the engine.
BACKENDS = {"sqlite": "sqlite:SQLite", "duckdb": "duck:DuckDB", "postgresql": "postgres:Postgres"}
BACKENDS |= dict.fromkeys(("mysql", "mariadb"), "mysql:MySQL")


def backend(engine: str) -> Any:
    """Its class, imported only now, so that one engine's users never load another."""
    return resolve_name(f"{__name__}.{BACKENDS[engine]}")
