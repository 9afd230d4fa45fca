"""Turn ratings, however they are kept, into one staged relation in DuckDB.

source -> grid (text files, sheets) -> table -> roles -> fields (ids, ratings, times) -> `staged`
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlsim.errors import Error
from sqlsim.reading.options import Options, Staged

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

__all__ = ["Options", "Staged", "discard", "read", "read_titles"]


def read(source: object, connection: DuckDBPyConnection, options: Options) -> Staged:
    """Leave the ratings of `source` in the temporary view staged(user_id, item_id, rating,
    rated_at), with repeats unmerged, and any other kinds of event than the goal's in
    staged_evidence(user_id, item_id, kind, rated_at). The connection must have no transaction
    open."""
    from sqlsim.reading.staging import stage

    discard(connection)
    try:
        return stage(source, connection, options)
    except Error:
        discard(connection)
        raise


def discard(connection: DuckDBPyConnection) -> None:
    """Free what `read` left."""
    connection.execute(
        "DROP VIEW IF EXISTS temp.staged; DROP VIEW IF EXISTS temp.sqlsim_parsed;"
        " DROP VIEW IF EXISTS temp.staged_evidence; DROP TABLE IF EXISTS temp.sqlsim_cells"
    )


def read_titles(
    source: object, connection: DuckDBPyConnection, options: Options
) -> tuple[dict[str, str], str]:
    """The title of each id, by the id's text, and whether they are "users" or "items"."""
    from sqlsim.reading.titles import titles_of

    return titles_of(source, connection, options)
