"""The text of a cell: what it looks like, and how a Python value becomes one."""

import math
import re
import unicodedata
from collections.abc import Sequence, Sized
from datetime import UTC, datetime
from functools import cache
from itertools import compress
from numbers import Integral, Real
from typing import Any
from uuid import UUID

EXACT_FLOATS = 2**53
UNTYPED = "UNTYPED"  # the type of a file's cells: text that may well be a number
NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
CODES = (99, 999, 9999, -99, -999, -9999)  # which surveys write for no answer

Cells = Sequence[str]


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


def tidy_id(text: str) -> str:
    """An id from a file, as `Ids` leaves it."""
    return unicodedata.normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " "))


def filled(cells: Cells) -> int:
    return sum(map(bool, cells))


def extent(cells: Cells) -> int:
    """The number of cells up to the last filled one."""
    return next((len(cells) - n for n, cell in enumerate(reversed(cells)) if cell), 0)


def is_stars(cell: str) -> bool:
    """Whether a cell is a number on one of the usual scales."""
    try:
        return abs(float(cell.replace(",", "."))) <= 10
    except ValueError:
        return False


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None
