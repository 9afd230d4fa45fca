"""Ids are opaque. They go to the database as its column holds them, and come back the same."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from numbers import Number
from types import NoneType
from typing import Any
from uuid import UUID

from sqlsim.errors import Error
from sqlsim.lazy import cached_property
from sqlsim.query.dialects import EXACT, Dialect, plain

KINDS = {
    "uuid": "UUID",
    "integer": r"INT(?!ERVAL)|SERIAL",
    "text": "CHAR|TEXT|STRING",
    "real": "REAL|FLOAT|DOUBLE",
    "decimal": "DECIMAL|NUMERIC",
}
TYPE = re.compile(r"[\w ]*(\([\d, ]+\))?[\w ]*(\[\d*\])*")
SUFFIX = re.compile(r'(::\w+)?( COLLATE "?\w+"?)?')
NUMERAL = "CASE WHEN CAST({0} AS CHAR) REGEXP '^-?[0-9]+([.]%s)?$' THEN CAST({0} AS %s) END"
EXACT_COLLATIONS = ("utf8mb4_0900_bin", "utf8mb4_nopad_bin")
DIGITS = "CHAR(32)"  # as Django and SQLAlchemy keep a UUID in SQLite
ID_TYPES = (str, int, bytes, bytearray, memoryview, UUID, date, Number, NoneType)


def _integer(value: Any) -> int:
    if isinstance(value, str) and not re.fullmatch(r"\s*[+-]?[0-9]+\s*", value):
        raise ValueError(value)
    if not isinstance(value, str) and int(value) != value:
        raise ValueError(value)
    return int(value)


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        raise TypeError(value)
    text = str(value)
    text.encode()  # a lone surrogate is in no database
    if "\0" in text:
        raise ValueError(value)
    return text


def _finite(number: float | Decimal) -> float | Decimal:
    int(number)
    return number


def _other(value: Any) -> Any:
    return value.bytes if isinstance(value, UUID) else value


def _is_stray(value: Any, kind: str) -> bool:
    """Whether SQLite would keep it as it is, in a column of another type."""
    if kind in ("integer", "real") and isinstance(value, str | float):
        return value.isprintable() if isinstance(value, str) else math.isfinite(value)
    return isinstance(value, bytes)


def an_id(value: Any) -> Any:
    """In a list of ids, anything else would silently match nothing."""
    if isinstance(value, ID_TYPES):
        return value
    if isinstance(value, Sequence) and len(value) == 1:  # a row from a driver
        return an_id(value[0])
    raise Error(f"A {type(value).__name__} is not an id. Give a list of the ids themselves.")


def each_of(given: Any) -> Iterable[Any]:
    """Several ids, or one alone."""
    given = given.to_pylist() if hasattr(given, "to_pylist") else given
    is_table = len(getattr(given, "shape", ())) > 1  # it would give its columns' names
    alone = is_table or isinstance(given, ID_TYPES) or not isinstance(given, Iterable)
    return [given] if alone else given


INWARD: dict[str, Callable[[Any], Any]] = {
    "integer": _integer,
    "text": _text,
    "real": lambda value: _finite(float(value)),
    "decimal": lambda value: _finite(Decimal(str(value))),
    "uuid": lambda value: str(UUID(str(value))),
    "uuid_hex": lambda value: UUID(str(value)).hex,  # how SQLAlchemy keeps a UUID in SQLite
    "other": _other,
}


@dataclass(frozen=True)
class Ids:
    """The column that holds the users, or the items."""

    column: str
    declared: str = ""
    kind: str = "other"
    suffix: str = ""
    loose: bool = False  # it may also hold values of other types
    coerced: bool = False  # the engine would match them loosely, as 0 with any text

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Ids":
        """Its type and suffix go into SQL, so they may be nothing else."""
        ids = cls(**fields)
        if not (
            TYPE.fullmatch(ids.declared) and SUFFIX.fullmatch(ids.suffix) and ids.kind in INWARD
        ):
            raise ValueError(f"{ids.declared}{ids.suffix} is not a type")
        return ids

    def typed(self, value: str) -> str:
        """An engine with strict types has to be told what a bare value is, but for a number."""
        is_number = self.kind in ("integer", "real", "decimal") and value.lstrip("(-")[0].isdigit()
        as_it_is = self.loose or is_number or not self.declared
        if self.coerced and not as_it_is:
            return self.exactly(value)
        return value if as_it_is else f"CAST({value} AS {self.declared})"

    def exactly(self, value: str) -> str:
        """A value of any type, as one that matches only the same id."""
        if not (self.coerced and self.declared):
            return value
        if self.kind == "integer":
            return (NUMERAL % ("0*", "DECIMAL(21)")).format(value)
        if self.kind == "decimal":
            return (NUMERAL % ("[0-9]*", "DECIMAL(65, 20)")).format(value)
        if self.is_text:
            return f"CONVERT({value} USING utf8mb4){EXACT}"
        return f"CAST({value} AS BINARY)" if "binary" in self.declared else value

    @property
    def is_text(self) -> bool:
        return self.kind in ("text", "uuid", "uuid_hex")

    @property
    def merges(self) -> bool:
        """Whether the column's own collation, and so its index, takes different ids for one."""
        return self.coerced and self.is_text and not self.declared.endswith(EXACT_COLLATIONS)

    def as_indexed(self, value: str) -> str:
        """A value in the column's own collation."""
        if not (collation := self.declared.partition(" COLLATE ")[2]):
            return value
        return f"CONVERT({value} USING {collation.partition('_')[0]}) COLLATE {collation}"

    def sql(self, dialect: Dialect) -> str:
        column = f"source.{dialect.quote(self.column)}{self.suffix}"
        return self.exactly(column) if self.merges else column

    def inward(self, value: Any) -> Any:
        """The id as the database has it, or None if the column cannot hold such a value."""
        if value is None:
            return None
        value = value if type(value) in (int, str) else plain(value)
        if isinstance(value, UUID) and self.declared == DIGITS:
            return value.hex
        if self.coerced and self.kind == "other" and isinstance(value, Number):
            return None
        try:
            converted = INWARD[self.kind](value)
        except (ArithmeticError, TypeError, ValueError):
            return value if self.loose and _is_stray(value, self.kind) else None
        limit = 2**63 if self.loose else 2**127
        return None if type(converted) is int and not -limit <= converted < limit else converted

    def all_inward(self, given: Any) -> list[Any]:
        return [self.inward(an_id(each)) for each in each_of(given)]

    @cached_property
    def converts(self) -> bool:
        return self.kind.startswith("uuid")

    def outward(self, value: Any) -> Any:
        return UUID(str(value)) if self.converts and value is not None else value


def kind_of(declared: str) -> str:
    return next((kind for kind in KINDS if re.search(KINDS[kind], declared.upper())), "other")
