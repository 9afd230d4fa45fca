"""The differences between the engines' SQL."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from sqlsim.errors import Error, unknown

NUMBER = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)? *$"
BACKSLASH = "\\"


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    double: str = "DOUBLE"
    text: str = "TEXT"
    uuid: str = "UUID"
    blob: str = "BLOB"
    blob_literal: str = "X'{}'"
    placeholder: str = ":{name}"
    identifier_quote: str = '"'
    escapes: Mapping[str, str] = field(default_factory=lambda: {"'": "''"})  # inside text
    escape_prefix: str = ""  # before text that has backslashes
    functions: Mapping[str, str] = field(default_factory=dict)  # our name -> the engine's
    text_as_number: str = "TRY_CAST({0} AS DOUBLE)"
    byte_order: str = ""  # makes text sort by its bytes
    hints: Mapping[str, str] = field(  # before a CTE, by its stage's directive
        default_factory=lambda: {"inline": "NOT MATERIALIZED ", "once": "MATERIALIZED "}
    )
    clustered: str = ""  # after CREATE TABLE, to keep the rows in the order of their key
    elements: str = "SELECT unnest({0}), 1"  # the rows of a list of ids
    has_macros: bool = False
    reuses_plans: bool = False  # for a statement that comes again with other bound values
    indexed: bool = False  # finds a few rows faster than it scans them all
    loose_types: bool = False  # any column may hold any value

    @property
    def id_types(self) -> dict[str, str]:
        """The column type for each kind of id that can be loaded."""
        return {"integer": "BIGINT", "text": self.text, "uuid": self.uuid}

    def marks(self, *names: str) -> list[str]:
        """The placeholders of a printed query's parameters."""
        return [self.placeholder.format(name=name, position=at) for at, name in enumerate(names, 1)]

    def quote(self, *path: str | None) -> str:
        """A quoted identifier, with its schema if one is given."""
        mark = self.identifier_quote
        return ".".join(mark + part.replace(mark, mark * 2) + mark for part in path if part)

    def literal(self, value: object) -> str:
        """A value as SQL, for lists of ids and for statements that cannot take parameters."""
        if value is None:
            return "NULL"
        if isinstance(value, bytes):
            return self.blob_literal.format(value.hex())
        if isinstance(value, int | float | Decimal):
            return number(value)
        if "\0" in str(value):
            raise Error(f"SQL text cannot hold the NUL character in {value!r}. Remove it.")
        text = str(value).translate(str.maketrans(dict(self.escapes)))
        return f"{self.escape_prefix if BACKSLASH in text else ''}'{text}'"


def without_numpy(value: Any) -> Any:
    """Python's own value for a NumPy one, which a driver would take for bytes."""
    return value.item() if type(value).__module__ == "numpy" else value


def number(value: float | Decimal) -> str:
    if not math.isfinite(value):
        raise Error(f"{value} is not a finite number.")
    return f"({value})" if value < 0 else str(value)


SQLITE = Dialect(
    "sqlite",
    double="REAL",
    uuid="UUID_TEXT",  # text to SQLite, and a UUID to sqlsim
    functions={"least": "min", "greatest": "max"},
    # Comparing with a number converts text that is wholly a number, and no other.
    text_as_number="CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END",
    elements="SELECT value, 1 FROM json_each({0})",
    reuses_plans=True,
    clustered=" WITHOUT ROWID",
    indexed=True,
    loose_types=True,
)
DUCKDB = Dialect("duckdb", placeholder="${name}", blob_literal="unhex('{}')", has_macros=True)
POSTGRES = Dialect(
    "postgresql",
    double="DOUBLE PRECISION",
    blob="BYTEA",
    blob_literal="decode('{}', 'hex')",
    placeholder="${position}",
    escapes={"'": "''", BACKSLASH: BACKSLASH * 2},
    escape_prefix="E",
    text_as_number='CASE WHEN {0}::text COLLATE "C" ~ \'' + NUMBER + "' THEN {0}::text::float8 END",
    byte_order=' COLLATE "C"',
    has_macros=True,
    indexed=True,
)
SPARK = Dialect(
    "spark",
    text="STRING",
    identifier_quote="`",
    # Spark would put a variable's value in place of ${name}, even inside text.
    escapes={"'": r"\'", BACKSLASH: BACKSLASH * 2, "$": r"\u0024"},
    functions={"round": "rint"},  # its round goes through BigDecimal
    hints={},
    elements="SELECT explode({0}), 1",
)

DIALECTS = {dialect.name: dialect for dialect in (SQLITE, DUCKDB, POSTGRES, SPARK)}


def dialect_named(name: str) -> Dialect:
    name = "postgresql" if name == "postgres" else name
    if name not in DIALECTS:
        raise unknown("dialect", name, DIALECTS)
    return DIALECTS[name]
