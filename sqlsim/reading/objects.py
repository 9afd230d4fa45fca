"""Plain Python sources: rows and dicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from sqlsim.errors import Error
from sqlsim.reading.baskets import id_column
from sqlsim.reading.cells import UNTYPED, Cells, as_text, is_collection, typed_texts
from sqlsim.reading.headers import ROLES, guess_columns
from sqlsim.reading.options import AXES, refusal
from sqlsim.reading.roles import BASKETS_HINT, refuse_baskets
from sqlsim.reading.table import SAMPLE_ROWS, Table, Workspace


def rows_table(source: Iterable[Any], workspace: Workspace) -> Table:
    """Tuples in Mahout's order, or dicts and named tuples by their names."""
    rows = list(source)
    header: Cells = ()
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
            remedy = "Pass a list of rows such as [(user, item, rating), ...], or of dicts."
            raise refusal(f"Row {number} is {row!r}.", remedy + BASKETS_HINT)
    if not header and len(set(map(len, rows))) > 1:
        sample = [[as_text(value) for value in row] for row in rows[:SAMPLE_ROWS]]
        refuse_baskets("the list", sample, workspace.options)
    return _table(rows, header, "the rows", workspace)


def mapping_table(source: Mapping[Any, Any], name: str, workspace: Workspace) -> Table:
    """{user: {item: rating}}, {user: [items]}, {(user, item): rating} or {column: values}."""
    if source and all(isinstance(key, tuple) for key in source):
        return rows_table([(*pair, rating) for pair, rating in source.items()], workspace)
    if wrappers := [key for key, inner in source.items() if _are_records(inner)]:
        if len(wrappers) > 1:
            keys = f"such as {wrappers[0]!r} and {wrappers[1]!r}"
            raise Error(f"{name} has rows under several keys, {keys}. Give one list of rows.")
        return replace(rows_table(source[wrappers[0]], workspace), name=name)
    header = [str(key) for key in source]
    if _are_column_names(header, workspace) and all(map(is_collection, source.values())):
        return _table(_transposed(list(source.values())), header, name, workspace)
    return nested_table(list(source.items()), name, workspace)


def nested_table(entries: Sequence[tuple[Any, Any]], name: str, workspace: Workspace) -> Table:
    """Each user with their items, or with a rating for each item."""
    for key, inner in entries:
        if not is_collection(inner):
            remedy = "Pass {user: {item: rating}}, or a list of rows."
            raise Error(f"{key!r} maps to {inner!r}. {remedy}")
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
    options = workspace.options
    table = Table("the baskets", header, [UNTYPED] * max(map(len, rows)))
    ids = id_column(table, options)
    others = {ids, *table.skipped(options)}
    if options.item is not None:
        others |= set(range(table.width)) - {table.position(options.item)}
    has_lists = any(is_collection(cell) for row in rows for cell in row)
    entries = []
    for number, row in enumerate(rows, 1):
        cells = dict(enumerate(row))
        items = [cell for n, cell in cells.items() if n not in others]
        if has_lists:
            items = [item for cell in filter(is_collection, items) for item in cell]
        entries.append((number if ids is None else cells.get(ids), list(filter(as_text, items))))
    return nested_table(entries, table.name, workspace)


def _table(rows: Sequence[Any], header: Cells, name: str, workspace: Workspace) -> Table:
    width = max(map(len, rows), default=len(header))
    columns = [typed_texts(column) for column in zip_longest(*rows)] or [(UNTYPED, [])] * width
    types = [kind for kind, _ in columns]
    texts = list(zip(*(cells for _, cells in columns), strict=True))
    scan = workspace.spool(texts, width)
    return Table(name, header, types, texts[:SAMPLE_ROWS], lambda: enumerate(texts, 1), scan)


def _transposed(columns: list[Any]) -> list[Any]:
    if all(isinstance(column, Mapping) for column in columns):  # as DataFrame.to_dict() has them
        return [[column.get(index) for column in columns] for index in columns[0]]
    if len(set(map(len, columns))) > 1:
        raise Error("The columns differ in length. Give each one a value for every row.")
    return list(zip_longest(*columns))


def _field_names(row: Any) -> list[str]:
    """The names of a named tuple, a SQLAlchemy row or a sqlite3.Row."""
    return list(map(str, row.keys() if hasattr(row, "keys") else getattr(row, "_fields", ())))


def _are_column_names(names: Cells, workspace: Workspace) -> bool:
    guessed = guess_columns(names)
    return all(role in guessed or getattr(workspace.options, role) in names for role in ROLES[:2])


def _are_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)
