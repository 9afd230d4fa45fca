"""Bring any source to a table with one rating a row."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from sqlsim.errors import Error
from sqlsim.reading import baskets, frames, objects, wide
from sqlsim.reading.files import open_file
from sqlsim.reading.grid import Grid, long_table
from sqlsim.reading.table import Table, Workspace


def ratings_table(source: object, workspace: Workspace) -> Table:
    if (query := workspace.options.query) is None:
        return _long_table(source, workspace)
    from sqlsim.reading.selection import selected

    path = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
    return selected(_long_table(source, workspace), path, query, workspace)


def _long_table(source: object, workspace: Workspace) -> Table:
    options = workspace.options
    opened = open_source(source, workspace)
    if isinstance(opened, Table) and opened.columns is not None:
        return opened
    if isinstance(opened, Table):
        if options.baskets and not options.wide:
            return baskets.baskets_of_table(opened, workspace)
        rows_are = options.wide or wide.evident_rows(opened, options)
        return wide.melted_table(opened, rows_are, workspace) if rows_are else opened
    if options.baskets and not options.wide:
        return baskets.baskets_of_grid(opened, workspace)
    if options.wide:
        return wide.melted_grid(opened, options.wide, workspace)
    table = long_table(opened, workspace)
    rows_are = wide.evident_rows(table, options)
    return wide.melted_grid(opened, rows_are, workspace) if rows_are else table


def open_source(source: Any, workspace: Workspace) -> Table | Grid:
    """Libraries are recognised by name, so that none has to be imported."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "pandas" in libraries and hasattr(source, "index"):
        return frames.pandas_table(source, workspace)
    is_matrix = workspace.options.wide or (
        "numpy" in libraries and workspace.options.baskets and set(source.flat) <= {0, 1}
    )
    if "scipy" in libraries or ("numpy" in libraries and is_matrix):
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
