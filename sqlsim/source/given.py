"""Rows from Python, written as a query."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from sqlsim.source.dataset import Dataset
from sqlsim.source.ids import Ids

FEW_ROWS = 1_000  # more go as one text, since a planner spends kilobytes on every literal


def values_of(data: Dataset, rows: Iterable[Sequence[Any]], *columns: Ids | None) -> str:
    """`columns` has the type of each that holds ids. The others hold numbers."""
    dialect, rows = data.db.dialect, list(rows)
    if len(rows) > FEW_ROWS and (packed := _packed(data, rows, columns)):
        return packed

    def cell(value: Any, ids: Ids | None) -> str:
        if ids and value is None and not (ids.declared or ids.loose):
            # To DuckDB 1, a column of bare NULLs holds integers.
            return f"(SELECT {ids.sql(dialect)} FROM {data.schema.relation} AS source LIMIT 0)"
        return ids.typed(dialect.literal(value)) if ids else dialect.literal(value)

    def written(row: Sequence[Any]) -> str:
        return ", ".join(map(cell, row, columns))

    nothing = [None if ids else 0 for ids in columns]  # VALUES cannot be empty
    if dialect.coerces:  # MySQL and MariaDB have no VALUES in common
        first, *rest = rows or [nothing]
        named = (f"{each} AS column{at}" for at, each in enumerate(map(cell, first, columns), 1))
        return "SELECT " + " UNION ALL SELECT ".join([", ".join(named), *map(written, rest)])
    return f"SELECT * FROM (VALUES ({'), ('.join(map(written, rows or [nothing]))})) AS given"


def _packed(data: Dataset, rows: list[Sequence[Any]], columns: Sequence[Ids | None]) -> str | None:
    """The rows as JSON, if that suits the engine."""
    dialect, cells = data.db.dialect, []
    # SQLite would make no index to join them by, and its older versions read no blob from text.
    if dialect.loose_types and (columns[1:] or any(type(id) is bytes for (id,) in rows)):
        return None
    for at, ids in enumerate(columns):
        cell, values = dialect.json_cell.format(at), [row[at] for row in rows]
        if bytes in set(map(type, values)):
            cell = dialect.from_hex.format(cell)
        elif ids and dialect.coerces:
            cell = ids.exactly(cell)
        elif not dialect.loose_types:
            cell = f"CAST({cell} AS {_type(data, ids, values)})"
        cells.append(f"{cell} AS column{at + 1}")
    text = json.dumps(rows, ensure_ascii=False, separators=(",", ":"), default=_text)
    return f"SELECT {', '.join(cells)} FROM {dialect.json_rows.format(dialect.literal(text))}"


def _text(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def _type(data: Dataset, ids: Ids | None, values: list[Any]) -> str:
    """Wider than the column's own, which would cut an id short or refuse it."""
    dialect = data.db.dialect
    if not ids or ids.kind == "real":
        return dialect.double
    if ids.kind == "integer":
        return "BIGINT" if max(map(abs, filter(None, values)), default=0) < 2**63 else "DECIMAL(38)"
    wide = {"text": dialect.text, "decimal": "DECIMAL(38, 9)"}.get(ids.kind)
    return wide or ids.declared or data.db.columns(data.schema.relation)[ids.column]
