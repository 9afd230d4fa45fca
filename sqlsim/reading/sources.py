"""Bring any source to a table with one rating a row."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from sqlsim.errors import Error
from sqlsim.reading import baskets, frames, matrices, objects
from sqlsim.reading.files import open_file
from sqlsim.reading.grid import Grid
from sqlsim.reading.table import Table, Workspace


def ratings_table(source: object, workspace: Workspace) -> Table:
    options = workspace.options
    opened = open_source(source, workspace)
    if isinstance(opened, Grid):
        return _of_grid(opened, workspace)
    if opened.columns is not None:
        return opened
    if options.baskets and not options.wide:
        return baskets.from_table(opened, workspace)
    rows_are = options.wide or matrices.evident_rows(opened, options)
    return matrices.from_table(opened, rows_are, workspace) if rows_are else opened


def _of_grid(grid: Grid, workspace: Workspace) -> Table:
    if grid.options.wide:
        return matrices.from_grid(grid, grid.options.wide, workspace)
    if grid.options.baskets:
        return baskets.from_grid(grid, workspace)
    above, header = grid.header()
    table = grid.table(above, header)
    if table.sample and (rows_are := matrices.evident_rows(table, grid.options)):
        return matrices.from_grid(grid, rows_are, workspace)
    return grid.scanned(table, above)


def open_source(source: Any, workspace: Workspace) -> Table | Grid:
    """Libraries are recognised by name, so that none has to be imported."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "pandas" in libraries and hasattr(source, "index"):
        return frames.pandas_table(source, workspace)
    is_ticked = "numpy" in libraries and workspace.options.baskets and set(source.flat) <= {0, 1}
    if "scipy" in libraries or is_ticked or ("numpy" in libraries and workspace.options.wide):
        return frames.matrix_table(source, workspace)
    if "polars" in libraries and hasattr(source, "collect"):
        source = source.collect()
    if "polars" in libraries and hasattr(source, "to_frame"):
        source = source.to_frame()
    if hasattr(source, "__arrow_c_stream__"):
        return frames.arrow_table(source, workspace)
    if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
        return open_file(source, workspace)
    if isinstance(source, Mapping):
        return objects.mapping_table(source, "the dict", workspace)
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return objects.rows_table(source, workspace)
    raise Error(
        f"Cannot read ratings from {type(source).__name__}. Pass a path, an open file, rows,"
        " a nested dict, a data frame or a sparse matrix."
    )
