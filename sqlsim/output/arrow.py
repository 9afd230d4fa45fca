"""Rows as Arrow, and from there as other data frames."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import pyarrow as pa

from sqlsim.output.display import Row, plain


def arrow_table(columns: Sequence[str], rows: Sequence[Row]) -> pa.Table:
    arrays = [_array([row[at] for row in rows]) for at in range(len(columns))]
    return pa.table(arrays, names=list(columns))


def _array(values: list[Any]) -> pa.Array:
    try:
        return pa.array([_converted(value, UUID) for value in values])
    except (pa.ArrowException, OverflowError):  # SQLite lets one column mix numbers and text
        return pa.array([_converted(value, object) for value in values])


def _converted(value: Any, to_text: type) -> Any:
    if isinstance(value, tuple):
        return [_converted(each, to_text) for each in value]
    return plain(value) if value is not None and isinstance(value, to_text) else value
