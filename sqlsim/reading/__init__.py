"""Turn ratings, however they are kept, into one staged relation in DuckDB.

source -> grid (text files, sheets) -> table -> roles -> ids, numbers, times -> `staged`
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlsim.errors import Error, Remark
from sqlsim.output.labels import Labels
from sqlsim.reading.options import Options

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from sqlsim.reading.table import Workspace

__all__ = ["Options", "Staged", "discard", "read", "read_labels"]


@dataclass(frozen=True)
class Staged:
    """What a read found."""

    columns: dict[str, str]  # by role
    has_rating: bool
    has_time: bool
    read: int
    left_out: int  # rows with an empty user, item or rating
    is_weight: bool = False  # the rating column says how much, and not how good
    hints: tuple[Remark, ...] = ()  # doubts too slight to stop a load


def read(source: object, connection: DuckDBPyConnection, options: Options) -> Staged:
    """Leave the ratings of `source` in the temporary view staged(user_id, item_id, rating,
    rated_at), with repeats unmerged. The connection must have no transaction open."""
    from sqlsim.reading.sources import ratings_table
    from sqlsim.reading.staging import stage

    discard(connection)
    try:
        with _workspace(connection, options) as workspace:
            return stage(ratings_table(source, workspace), workspace)
    except Error:
        discard(connection)
        raise


def discard(connection: DuckDBPyConnection) -> None:
    """Free what `read` left."""
    connection.execute(
        "DROP VIEW IF EXISTS temp.staged; DROP VIEW IF EXISTS temp.sqlsim_parsed;"
        " DROP TABLE IF EXISTS temp.sqlsim_cells"
    )


def read_labels(
    source: object, connection: DuckDBPyConnection, options: Options | None = None
) -> Labels:
    """The title of each id, by the id's text."""
    from sqlsim.reading.labels import labels_of

    with _workspace(connection, options or Options()) as workspace:
        return labels_of(source, workspace)


@contextmanager
def _workspace(connection: DuckDBPyConnection, options: Options) -> Iterator[Workspace]:
    import duckdb

    from sqlsim.reading.table import Workspace

    try:
        with Workspace(connection, options) as workspace:
            yield workspace
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0].rstrip(". ")
        raise Error(f"Cannot read the data: {cause}. Check that it is complete.") from error
    except OSError as error:
        remedy = "Check the file, and that the temporary folder has room."
        raise Error(f"Cannot read the data: {error.strerror or error}. {remedy}") from error
