"""Python values as the text of a cell."""

import math
from collections.abc import Sequence, Sized
from datetime import UTC, datetime
from functools import cache
from itertools import compress
from numbers import Integral, Real
from typing import Any
from uuid import UUID

from sqlsim.reading.table import UNTYPED

EXACT_FLOATS = 2**53


def as_text(value: Any) -> str:
    """Empty for a missing value, and otherwise text that DuckDB reads as the same value."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | Integral):
        return str(int(value))
    if value is None or type(value).__name__ == "NAType" or (value != value) is True:
        return ""
    if isinstance(value, float | Real):
        return _float_text(float(value))
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(UTC).replace(tzinfo=None))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def typed_texts(values: Sequence[Any]) -> tuple[str, list[str]]:
    """A column's type and its cells. Text stays text, however much it looks a number."""
    kinds = set(map(type, values))
    if kinds in ({int}, {str}):  # the usual columns, five times as fast
        texts = list(map(str, values))
    elif kinds == {float}:
        texts = list(map(cache(_float_text), values))
    else:
        texts = list(map(as_text, values))
    kinds = set(map(type, compress(values, texts)))
    if any(issubclass(kind, Sized) and not issubclass(kind, str | bytes) for kind in kinds):
        return "VARCHAR[]", texts
    if kinds and all(issubclass(kind, UUID) for kind in kinds):
        return "UUID", texts
    return "VARCHAR" if any(issubclass(kind, str | bytes) for kind in kinds) else UNTYPED, texts


def is_collection(value: object) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | bytes)


def _float_text(value: float) -> str:
    if math.isnan(value):
        return ""
    if abs(value) >= EXACT_FLOATS:
        return f"{value:.16e}"  # the exponent shows that, as an id, it has lost digits
    return str(int(value)) if value.is_integer() else repr(value)
