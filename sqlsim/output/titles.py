"""Titles for ids, from a table beside the ratings or from a file."""

from contextlib import closing
from pathlib import Path
from typing import Any

from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error
from sqlsim.reading import Options, read_labels


def labels(db: Database, source: Any, options: Options) -> dict[str, str]:
    if isinstance(source, str) and (table := _table_named(db, source)):
        columns = list(db.columns(table))
        source = [dict(zip(columns, row, strict=True)) for row in db.rows(f"SELECT * FROM {table}")]
    with closing(DuckDB.private()) as scratch, scratch.driver() as connection:
        return read_labels(source, connection, options)


def _table_named(db: Database, name: str) -> str | None:
    if name == "-" or Path(name).expanduser().is_file():
        return None
    try:
        return db.qualified(db.table(name))
    except Error:
        if name.isidentifier():
            raise
        return None  # it was meant as a path, so let the reader say that the file is missing
