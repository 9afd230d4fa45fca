"""Typed sources: data frames, Arrow data, DuckDB relations and sparse matrices."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

from duckdb import DuckDBPyRelation

from sqlsim.errors import Error
from sqlsim.reading.cells import UNTYPED, as_text, is_collection, typed_texts
from sqlsim.reading.headers import guess_columns
from sqlsim.reading.matrices import is_one_hot
from sqlsim.reading.objects import nested_table
from sqlsim.reading.options import AXES
from sqlsim.reading.table import SAMPLE_ROWS, Row, Table, Workspace

REGISTERED = "sqlsim_source"
UNNAMED = re.compile(r"(col|column|column_|f|_c|v)?\d+", re.IGNORECASE)  # libraries' defaults


def scanned_table(name: str, scan: str, workspace: Workspace) -> Table:
    """Whatever DuckDB can scan by itself."""
    relation = workspace.connection.sql(f"FROM {scan}")
    header, types = relation.columns, [str(kind) for kind in relation.types]
    scan = f"{scan} AS source({', '.join(f'c{position}' for position in range(len(header)))})"
    as_texts = f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {scan}"

    @cache
    def rows() -> list[Row]:
        found = enumerate(workspace.fetch(as_texts), 1)
        return [(n, ["" if cell == "nan" else cell for cell in row]) for n, row in found]

    options, sample = workspace.options, workspace.fetch(f"{as_texts} LIMIT {SAMPLE_ROWS}")
    is_named = options.wide or isinstance(options.user, str) or isinstance(options.item, str)
    is_unnamed = all(map(UNNAMED.fullmatch, header)) and not is_named
    return Table(name, () if is_unnamed else header, types, sample, rows, scan)


def arrow_table(source: Any, workspace: Workspace) -> Table:
    """Polars, Arrow, or a relation, which may belong to another connection."""
    import pyarrow

    table = _registered(pyarrow.table(source), workspace)
    if isinstance(source, DuckDBPyRelation):  # Arrow turns some of its types into others
        pairs = zip(map(str, source.types), table.types, strict=True)
        return replace(table, types=[own if own == "UUID" else seen for own, seen in pairs])
    return table


def pandas_table(frame: Any, workspace: Workspace) -> Table:
    import pandas

    if frame.ndim == 1 and frame.dtype == object and any(map(is_collection, frame)):
        return nested_table(list(frame.dropna().items()), "the series", workspace)
    if frame.ndim == 1:
        frame = frame.to_frame("rating" if frame.name is None else frame.name)
    if frame.columns.nlevels > 1:  # as pivot_table(values=[...]) leaves them
        if frame.columns.droplevel(-1).nunique() > 1:
            raise Error("The data frame has several levels of columns. Select the ratings first.")
        frame = frame.set_axis(frame.columns.get_level_values(-1), axis=1)
    if _has_ids_in_index(frame, workspace):
        frame = frame.reset_index(allow_duplicates=True)
    columns, types = {}, {}
    for position, (_, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pandas.CategoricalDtype | pandas.SparseDtype):
            column = column.astype(object)
        # DuckDB would guess the type of such a column from a sample.
        if column.dtype == object and pandas.api.types.infer_dtype(column) != "string":
            types[position], texts = typed_texts(column.tolist())
            if types[position].endswith("]") and workspace.options.baskets:
                del types[position]
            else:
                column = pandas.Series([text or None for text in texts], dtype=object)
        columns[position] = column.reset_index(drop=True)
    table = _registered(pandas.DataFrame(columns, copy=False), workspace)
    header = [as_text(name) for name in frame.columns]
    is_unnamed = list(frame.columns) == list(range(len(header))) and not workspace.options.wide
    kinds = [types.get(position, kind) for position, kind in enumerate(table.types)]
    return replace(table, header=() if is_unnamed else header, types=kinds)


def _has_ids_in_index(frame: Any, workspace: Workspace) -> bool:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        return True
    if not workspace.options.wide or frame.columns.empty:
        return bool(frame.index.nlevels > 1)
    has_id_column = frame.dtypes.iloc[0].kind == "O" or guess_columns([str(frame.columns[0])])
    return frame.index.dtype.kind != "i" or not has_id_column


def matrix_table(matrix: Any, workspace: Workspace) -> Table:
    """A SciPy matrix's stored entries or a NumPy matrix's cells. Ids are positions from 0."""
    import numpy
    import pyarrow

    options = workspace.options
    if matrix.ndim != 2:
        raise Error(f"A matrix of ratings has 2 dimensions, not {matrix.ndim}. Reshape it.")
    if hasattr(matrix, "tocoo"):
        entries = matrix.tocoo(copy=True).tocsr().tocoo()  # which adds up repeats, as SciPy does
        rows, columns, values = entries.row, entries.col, entries.data
        is_ticks = values.dtype == bool or (values == 1).all()
        is_ticks = is_ticks and is_one_hot(["1"], "the matrix", options)
    else:
        cells = numpy.asarray(numpy.ma.filled(matrix.astype(float), numpy.nan))
        rows, columns = numpy.nonzero(~numpy.isnan(cells))
        values = cells[rows, columns]
        is_ticks = is_one_hot(map(as_text, numpy.unique(cells)), "the matrix", options)
    skipped = Table("the matrix", (), [UNTYPED] * matrix.shape[1]).skipped(options)
    kept = ~numpy.isin(columns, list(skipped))
    if is_ticks:
        kept &= values == 1
    elif options.is_weighted:
        kept &= values != 0
    if not kept.all():
        rows, columns, values = rows[kept], columns[kept], values[kept]
    down, across = AXES[options.wide or "users"]
    roles = {down: "rows", across: "columns"} | ({} if is_ticks else {"rating": "cells"})
    arrays = dict(zip(roles, (rows, columns, values), strict=False))
    table = replace(_registered(pyarrow.table(arrays), workspace), name="the matrix", columns=roles)
    return replace(table, place=lambda index: f"entry ({rows[index]}, {columns[index]})")


def _registered(frame: Any, workspace: Workspace) -> Table:
    if not frame.shape[1]:
        raise Error("The data frame has no columns. It needs a user and an item column.")
    workspace.connection.register(REGISTERED, frame)
    workspace.callback(workspace.connection.unregister, REGISTERED)
    return scanned_table("the data frame", REGISTERED, workspace)
