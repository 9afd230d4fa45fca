"""What describes the items, from a file, a data frame or a dict."""

from collections.abc import Mapping, Sequence
from typing import Any

from duckdb import DuckDBPyConnection

from sqlsim.reading.cells import Cells, tidy_id
from sqlsim.reading.grid import Grid
from sqlsim.reading.headers import guess_columns
from sqlsim.reading.options import Options
from sqlsim.reading.sources import open_source
from sqlsim.reading.table import Workspace


def described(source: Any, connection: DuckDBPyConnection) -> tuple[Cells, list[Sequence[Any]]]:
    """The columns' names, and rows that start with an item's id."""
    if isinstance(source, Mapping) or (hasattr(source, "items") and source.ndim == 1):
        return ("item", "attribute"), list(source.items())
    if getattr(getattr(source, "index", None), "name", None):  # where pandas keeps ids
        source = source.reset_index()
    with Workspace(connection, Options()) as workspace:
        opened = open_source(source, workspace)
        if isinstance(opened, Grid):
            return _of_grid(opened)
        names = [opened.column_name(at) for at in range(opened.width)]
        columns = ", ".join(f"c{at}" for at in range(opened.width))
        return names, workspace.fetch(f"SELECT {columns} FROM {opened.scan}")


def _of_grid(grid: Grid) -> tuple[Cells, list[Sequence[Any]]]:
    """The first row holds names, unless it starts as an id would, with a digit in it."""
    (line, first), *_ = grid.without_titles()
    has_header = bool(guess_columns(first[:1])) or not any(map(str.isdigit, first[0]))
    rows = [(tidy_id(id), *rest) for _, (id, *rest) in grid.filled_rows(line - (not has_header))]
    unnamed = [f"column {at}:" for at in range(1, 1 + max(map(len, rows), default=0))]
    return first if has_header else unnamed, [*rows]
