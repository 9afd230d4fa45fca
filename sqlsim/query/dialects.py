"""The differences between the engines' SQL."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from typing import Any

from sqlsim.errors import Error, unknown

NUMBER = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)? *$"
BACKSLASH = "\\"


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    double: str = "DOUBLE"
    text: str = "TEXT"
    exact: str = ""  # after text or its type, to make it compare by its bytes
    uuid: str = "UUID"
    blob: str = "BLOB"
    from_hex: str = "unhex({})"
    placeholder: str = ":{name}"
    identifier_quote: str = '"'
    escapes: Mapping[str, str] = field(default_factory=lambda: {"'": "''"})  # inside text
    escape_prefix: str = ""  # before text that has backslashes
    functions: Mapping[str, str] = field(default_factory=dict)  # our name -> the engine's
    spellings: Mapping[str, str] = field(default_factory=dict)  # a pattern in our SQL -> its own
    text_as_number: str = "TRY_CAST({0} AS DOUBLE)"
    fits: str = "{0} GLOB '{1}'"  # text, and a pattern of one [class] for each character
    is_finite: str = "isfinite({0})"  # of a date
    byte_order: str = ""  # makes text sort by its bytes
    materializes: bool = True  # a CTE can say whether it is computed once
    clustered: str = ""  # after CREATE TABLE, to keep the rows in the order of their key
    table_options: str = ""
    elements: str = "SELECT unnest({0}), 1"  # the rows of a list of ids
    weighted: str = (  # the same with a list of their weights, which may be short, or NULL
        "SELECT id, CASE WHEN weight <= 1e100 THEN weight ELSE 1 END"
        " FROM (SELECT unnest({0}) AS id, unnest({1}) AS weight) AS given"
    )
    # From JSON text that is an array of arrays: a relation, and the nth value of one of its rows.
    json_rows: str = """unnest(from_json({0}, '[["VARCHAR"]]')) AS given (cells)"""
    json_cell: str = "cells[{0} + 1]"
    has_macros: bool = False
    reuses_plans: bool = False  # for a statement that comes again with other bound values
    indexed: bool = False  # finds a few rows faster than it scans them all
    loose_types: bool = False  # any column may hold any value
    names_enums: bool = False  # its driver sends a plain Enum's member by its name
    coerces: bool = False  # it compares values of different types, and text loosely
    computes_limits: bool = True  # a LIMIT may be an expression
    stages: bool = False  # a new table commits, so it is made apart and then renamed

    def text_column(self, long: bool = False) -> str:
        return self.text

    @property
    def id_types(self) -> dict[str, str]:
        """The column type for each kind of id that can be loaded."""
        return {"integer": "BIGINT", "text": self.text_column(), "uuid": self.uuid}

    def spelt(self, sql: str) -> str:
        """Some SQL of ours in the engine's own words."""
        for pattern, own in self.spellings.items():
            sql = re.sub(pattern, own, sql)
        return sql

    def marks(self, *names: str) -> list[str]:
        """The placeholders of a printed query's parameters."""
        return [self.placeholder.format(name=name, position=at) for at, name in enumerate(names, 1)]

    def quote(self, *path: str | None) -> str:
        """A quoted identifier, with its schema if one is given."""
        mark = self.identifier_quote
        return ".".join(mark + part.replace(mark, mark * 2) + mark for part in path if part)

    def literal(self, value: object) -> str:
        """A value as SQL, for lists of ids and for statements that cannot take parameters."""
        value = plain(value)
        if value is None:
            return "NULL"
        if isinstance(value, Enum):
            if not self.names_enums:
                raise Error(f"{value!r} is no value to {self.name}. Give its .name or its .value.")
            value = value.name
        if isinstance(value, bytes):
            return self.from_hex.format(f"'{value.hex()}'")
        if isinstance(value, int | float | Decimal):
            return number(value)
        if "\0" in str(value):
            raise Error(f"SQL text cannot hold the NUL character in {value!r}. Remove it.")
        text = str(value).translate(str.maketrans(dict(self.escapes)))
        return f"{self.escape_prefix if BACKSLASH in text else ''}'{text}'"


class MySQLDialect(Dialect):
    def text_column(self, long: bool = False) -> str:
        return "LONGTEXT" if long else f"VARCHAR(255){self.exact}"

    def literal(self, value: object) -> str:
        """The same under any sql_mode and character set. A fraction is a float, not a decimal."""
        written = super().literal(value)
        if isinstance(plain(value), float):
            return written if "e" in written else re.sub(r"[\d.]+", r"\g<0>e0", written)
        if written[0] == "'" and (written == "''" or BACKSLASH in written or not written.isascii()):
            text = written[1:-1].replace("''", "'")
            return f"_utf8mb4 X'{text.encode().hex()}'"
        return written


def plain(value: Any) -> Any:
    """The built-in value that a driver would send, where `str` would give something else."""
    if isinstance(value, Enum) and isinstance(value, str | int | float | bytes):
        return value.value
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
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
    weighted="SELECT value, coalesce(json_extract({1}, '$[' || key || ']'), 1) FROM json_each({0})",
    from_hex="X{}",
    json_rows="json_each({0})",
    json_cell="json_extract(value, '$[{0}]')",
    reuses_plans=True,
    clustered=" WITHOUT ROWID",
    indexed=True,
    loose_types=True,
)
DUCKDB = Dialect("duckdb", placeholder="${name}", has_macros=True)
POSTGRES = Dialect(
    "postgresql",
    double="DOUBLE PRECISION",
    blob="BYTEA",
    from_hex="decode({}, 'hex')",
    placeholder="${position}",
    escapes={"'": "''", BACKSLASH: BACKSLASH * 2},
    escape_prefix="E",
    text_as_number='CASE WHEN {0}::text COLLATE "C" ~ \'' + NUMBER + "' THEN {0}::text::float8 END",
    fits="{0} COLLATE \"C\" ~ '^{1}$'",
    byte_order=' COLLATE "C"',
    json_rows="jsonb_array_elements({0}) AS given (cells)",
    json_cell="cells ->> {0}",
    has_macros=True,
    indexed=True,
    names_enums=True,
)
SPARK = Dialect(
    "spark",
    text="STRING",
    identifier_quote="`",
    # Spark would put a variable's value in place of ${name}, even inside text.
    escapes={"'": r"\'", BACKSLASH: BACKSLASH * 2, "$": r"\u0024"},
    functions={"round": "rint"},  # its round goes through BigDecimal
    fits="{0} RLIKE '^{1}$'",
    is_finite="{0} IS NOT NULL",
    materializes=False,
    elements="SELECT explode({0}), 1",
    weighted="SELECT col, coalesce(get(CAST({1} AS ARRAY<DOUBLE>), pos), 1) FROM posexplode({0})",
    json_rows="explode(from_json({0}, 'array<array<string>>')) AS given (cells)",
    json_cell="cells[{0}]",
)
# Each server reads only its own comment. Their other binary collation ignores trailing spaces.
EXACT = " COLLATE /*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */"
ELEMENTS = """json_table(
    {0}, '$[*]' COLUMNS (place FOR ORDINALITY, id TEXT CHARSET utf8mb4 PATH '$')
) AS given"""
MYSQL = MySQLDialect(
    "mysql",
    text="CHAR",
    exact=EXACT,
    uuid=f"CHAR(36){EXACT}",
    identifier_quote="`",
    spellings={
        r"\brank\b(?!\()": "`rank`",
        r"(?<=DESC) NULLS LAST|(?<=ASC) NULLS FIRST": "",
        r"\b([\w.]+) ASC NULLS LAST": r"\1 IS NULL, \1 ASC",
        r"AS (?:INTEGER|BIGINT)\)": "AS SIGNED)",
        # MySQL 8.4 can take a CTE that is read twice to be in order, and so split its groups.
        r"(?s)SELECT(?! \*)(?= DISTINCT|.*GROUP BY)": "SELECT /*!80017 SQL_BIG_RESULT */",
        r"\bTIMESTAMP\b": "DATETIME(6)",
    },
    text_as_number="CASE WHEN {0} REGEXP '" + NUMBER + "' THEN CAST(concat({0}) AS DOUBLE) END",
    fits="{0} REGEXP '^{1}$'",
    is_finite="to_days({0}) IS NOT NULL",
    materializes=False,
    table_options=f" ENGINE InnoDB{EXACT} COMMENT 'made by sqlsim'",
    elements=f"SELECT {{id}}, 1 FROM {ELEMENTS}",
    weighted="SELECT {id}, coalesce(nullif(json_unquote("
    "json_extract({1}, concat('$[', place - 1, ']'))), 'null') + 0, 1)"
    f" FROM {ELEMENTS}",
    json_rows="json_table({0}, '$[*]' COLUMNS (cells JSON PATH '$')) AS given",
    json_cell="json_value(cells, '$[{0}]')",
    indexed=True,
    coerces=True,
    computes_limits=False,
    stages=True,
)

DIALECTS = {dialect.name: dialect for dialect in (SQLITE, DUCKDB, POSTGRES, SPARK, MYSQL)}


def dialect_named(name: str) -> Dialect:
    name = {"postgres": "postgresql", "mariadb": "mysql"}.get(name, name)
    if name not in DIALECTS:
        raise unknown("dialect", name, DIALECTS)
    return DIALECTS[name]
