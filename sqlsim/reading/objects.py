"""Plain Python sources: rows and dicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from sqlsim.errors import Error
from sqlsim.reading.cells import as_text, type_of
from sqlsim.reading.headers import ROLES, guess_columns
from sqlsim.reading.options import AXES
from sqlsim.reading.table import SAMPLE_ROWS, Cells, Table, Workspace


def rows_table(source: Iterable[Any], workspace: Workspace) -> Table:
    """Tuples in Mahout's order, or dicts and named tuples by their names."""
    rows = list(source)
    header = None
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list({key: None for row in rows for key in row})
        header, rows = [str(key) for key in keys], [[row.get(key) for key in keys] for row in rows]
    elif not rows:
        return replace(_table([], ROLES[:2], "the rows", workspace), columns={})
    elif _are_column_names(names := _field_names(rows[0]), workspace):
        header = names
    for number, row in enumerate(rows, 1):
        if not _is_collection(row) or isinstance(row, Mapping | set) or len(row) < 2:
            raise Error(
                f"Row {number} is {row!r}. Pass a list of rows such as"
                " [(user, item, rating), ...], or of dicts."
            )
    return _table(rows, header, "the rows", workspace)


def mapping_table(source: Mapping[Any, Any], name: str, workspace: Workspace) -> Table:
    """{user: {item: rating}}, {user: [items]}, {(user, item): rating} or {column: values}."""
    if source and all(isinstance(key, tuple) for key in source):
        return rows_table([(*pair, rating) for pair, rating in source.items()], workspace)
    for key, inner in source.items():
        if not _is_collection(inner):
            raise Error(
                f"{key!r} maps to {inner!r}. Pass {{user: {{item: rating}}}}, or a list of rows."
            )
    if _are_column_names(header := [str(key) for key in source], workspace):
        return _table(_transposed(list(source.values())), header, name, workspace)
    rows = [
        (key, *entry)
        for key, inner in source.items()
        for entry in (inner.items() if hasattr(inner, "items") else zip(inner))
    ]
    outer, nested = AXES[workspace.options.wide or "users"]
    columns = {outer: "keys", nested: "inner keys", "rating": "values"}
    header = list(columns)[: max(map(len, rows), default=2)]
    table = _table(rows, header, name, workspace)
    return replace(table, columns=columns, place=lambda index: f"entry {rows[index][:2]}")


def _table(rows: Sequence[Any], header: Cells | None, name: str, workspace: Workspace) -> Table:
    width = max(map(len, rows), default=len(header or ()))
    types = [type_of(row[n] for row in rows if n < len(row)) for n in range(width)]
    texts = [[as_text(value) for value in row] for row in rows]
    return Table(name, workspace.spool(texts, width), header, types, texts[:SAMPLE_ROWS])


def _transposed(columns: list[Any]) -> list[Any]:
    if all(isinstance(column, Mapping) for column in columns):  # as DataFrame.to_dict() has them
        return [[column.get(index) for column in columns] for index in columns[0]]
    if len(set(map(len, columns))) > 1:
        raise Error("The columns differ in length. Give each one a value for every row.")
    return list(zip_longest(*columns))


def _field_names(row: Any) -> list[str]:
    """The names of a named tuple, a SQLAlchemy row or a sqlite3.Row."""
    return [
        str(name) for name in (row.keys() if hasattr(row, "keys") else getattr(row, "_fields", ()))
    ]


def _are_column_names(names: Cells, workspace: Workspace) -> bool:
    guessed = guess_columns(names)
    return all(role in guessed or getattr(workspace.options, role) in names for role in ROLES[:2])


def _is_collection(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)
