"""Plain Python sources: rows and dicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from sqlsim.errors import Error, Option
from sqlsim.reading.baskets import basket_column
from sqlsim.reading.cells import as_text, is_collection, typed_texts
from sqlsim.reading.headers import ROLES, guess_columns
from sqlsim.reading.layouts import refuse_baskets
from sqlsim.reading.options import AXES
from sqlsim.reading.roles import position_of, skipped_columns
from sqlsim.reading.table import SAMPLE_ROWS, UNTYPED, Cells, Table, Workspace


def rows_table(source: Iterable[Any], workspace: Workspace) -> Table:
    """Tuples in Mahout's order, or dicts and named tuples by their names."""
    rows = list(source)
    header = None
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list({key: None for row in rows for key in row})
        header, rows = [str(key) for key in keys], [[row.get(key) for key in keys] for row in rows]
        if workspace.options.baskets and any(map(is_collection, rows[0])):
            return _baskets_table(rows, header, workspace)
    elif not rows:
        return replace(_table([], ROLES[:2], "the rows", workspace), columns={})
    elif workspace.options.baskets:
        return _baskets_table(rows, (), workspace)
    elif _are_column_names(names := _field_names(rows[0]), workspace):
        header = names
    for number, row in enumerate(rows, 1):
        if not is_collection(row) or isinstance(row, Mapping | set) or len(row) < 2:
            raise Error(
                f"Row {number} is {row!r}. Pass a list of rows such as"
                " [(user, item, rating), ...], or of dicts. For a list of baskets, pass ",
                Option("baskets", True),
                ".",
            )
    if header is None and len(set(map(len, rows))) > 1:
        sample = [[as_text(value) for value in row] for row in rows[:SAMPLE_ROWS]]
        refuse_baskets("the list", sample, workspace.options)
    return _table(rows, header, "the rows", workspace)


def mapping_table(source: Mapping[Any, Any], name: str, workspace: Workspace) -> Table:
    """{user: {item: rating}}, {user: [items]}, {(user, item): rating} or {column: values}."""
    if source and all(isinstance(key, tuple) for key in source):
        return rows_table([(*pair, rating) for pair, rating in source.items()], workspace)
    if wrappers := [key for key, inner in source.items() if _are_records(inner)]:
        if len(wrappers) > 1:
            raise Error(
                f"{name} has rows under several keys, such as {wrappers[0]!r} and {wrappers[1]!r}."
                " Give one list of rows."
            )
        return replace(rows_table(source[wrappers[0]], workspace), name=name)
    header = [str(key) for key in source]
    if _are_column_names(header, workspace) and all(map(is_collection, source.values())):
        return _table(_transposed(list(source.values())), header, name, workspace)
    return nested_table(list(source.items()), name, workspace)


def nested_table(entries: Sequence[tuple[Any, Any]], name: str, workspace: Workspace) -> Table:
    """Each user with their items, or with a rating for each item."""
    for key, inner in entries:
        if not is_collection(inner):
            raise Error(
                f"{key!r} maps to {inner!r}. Pass {{user: {{item: rating}}}}, or a list of rows."
            )
    rows = [
        (key, *entry)
        for key, inner in entries
        for entry in (inner.items() if hasattr(inner, "items") else zip(inner))
    ]
    outer, nested = AXES[workspace.options.wide or "users"]
    columns = {outer: "keys", nested: "inner keys", "rating": "values"}
    header = list(columns)[: max(map(len, rows), default=2)]
    table = _table(rows, header, name, workspace)
    return replace(table, columns=columns, place=lambda index: f"entry {rows[index][:2]}")


def _baskets_table(rows: Sequence[Any], header: Cells, workspace: Workspace) -> Table:
    """Lists of items, or rows that hold one. They count from 1, as the lines of a file do."""
    for number, row in enumerate(rows, 1):
        if not is_collection(row):
            raise Error(f"Basket {number} is {row!r}. Give each basket as a list of items.")
    options, name, width = workspace.options, "the baskets", max(map(len, rows))
    ids = basket_column(name, header, width, workspace)
    others = {ids, *skipped_columns(options, name, header, width)}
    if options.item is not None:
        others |= set(range(width)) - {position_of(options.item, name, header, width)}
    has_lists = any(is_collection(cell) for row in rows for cell in row)
    entries = []
    for number, row in enumerate(rows, 1):
        cells = dict(enumerate(row))
        items = [cell for n, cell in cells.items() if n not in others]
        if has_lists:
            items = [item for cell in filter(is_collection, items) for item in cell]
        entries.append((number if ids is None else cells.get(ids), list(filter(as_text, items))))
    return nested_table(entries, name, workspace)


def _table(rows: Sequence[Any], header: Cells | None, name: str, workspace: Workspace) -> Table:
    width = max(map(len, rows), default=len(header or ()))
    columns = [typed_texts(column) for column in zip_longest(*rows)] or [(UNTYPED, [])] * width
    types, texts = (
        [kind for kind, _ in columns],
        list(zip(*(each for _, each in columns), strict=True)),
    )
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


def _are_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)
