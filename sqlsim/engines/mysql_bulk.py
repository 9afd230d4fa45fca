"""Rows in bulk between MySQL and Arrow, as plain statements.

A driver spends its time on each value, so a row travels as one line. Text is in hexadecimal, which
no character set or sql_mode changes.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from sqlsim.errors import Error
from sqlsim.query.dialects import MYSQL

BATCH = 20_000  # rows
LONGEST_ID = 255  # characters, of four bytes. An index holds 3,072 bytes, and a sort reads 1,024
NULL = "N"
ARROW_TYPES = {"bigint": "int64", "bigint unsigned": "uint64", "double": "double"}
ARROW_TYPES |= {"date": "date32", "datetime(6)": "timestamp[us]"}


def as_lines(sql: str, columns: Mapping[str, str]) -> str:
    def cell(name: str, declared: str) -> str:
        value = f"exported.{MYSQL.quote(name)}"
        if not _arrow_type(declared):
            value = f"hex({value if 'binary' in declared else f'CONVERT({value} USING utf8mb4)'})"
        return f"coalesce(concat({value}), '{NULL}')"

    # A derived table keeps its order only if it has a limit.
    limit = f" LIMIT {2**63}" * bool(re.search(r"ORDER BY [\w`, ]+$", sql))
    cells = ", ".join(map(cell, columns, columns.values()))
    return f"SELECT concat_ws(',', {cells}) AS line FROM ({sql}{limit}) AS exported"


def read(cursor: Any, columns: Mapping[str, str]) -> pa.Table:
    types = {name: _arrow_type(declared) or pa.string() for name, declared in columns.items()}
    parts = [pa.schema(types).empty_table()]
    options = csv.ConvertOptions(column_types=types, null_values=[NULL], strings_can_be_null=True)
    while rows := cursor.fetchmany(BATCH):
        text = pa.BufferReader("".join([line + "\n" for (line,) in rows]).encode())
        names, lines = csv.ReadOptions(column_names=[*types]), csv.ParseOptions()
        lines.ignore_empty_lines = False
        try:
            parts.append(csv.read_csv(text, names, lines, options))
        except pa.ArrowInvalid as error:
            raise Error(f"Cannot read a value from MySQL. {error}") from None
    found = pa.concat_tables(parts).combine_chunks().columns
    return pa.table(list(map(_decoded, found, columns.values())), [*columns])


def _decoded(column: Any, declared: str) -> Any:
    if column.type == pa.uint64():
        with suppress(pa.ArrowInvalid):  # most unsigned ids are small
            return column.cast("int64")
    if _arrow_type(declared):
        return column
    decoded = _each_distinct(column, bytes.fromhex, pa.binary())
    return decoded if "binary" in declared else decoded.cast("string")


def _arrow_type(declared: str) -> Any:
    """None for text and bytes."""
    if digits := re.fullmatch(r"decimal\(\d+,(\d+)\)", declared):
        return pa.decimal128(38, int(digits[1]))
    return pa.type_for_alias(ARROW_TYPES[declared]) if declared in ARROW_TYPES else None


def _each_distinct(column: Any, convert: Callable[[Any], Any], kind: Any) -> Any:
    distinct = column.unique().drop_null()
    converted = pa.array(map(convert, distinct.to_pylist()), kind)
    return converted.take(pc.index_in(column, distinct))


def _plain(column: Any) -> Any:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _holds(column: Any) -> str | None:
    found = re.search("string|binary", str(column.type))
    return found[0] if found else None


def fitted(name: str, declared: str, column: Any) -> str:
    """A column's type. Text is no wider than it has to be, as a query's working tables pad it."""
    if not (kind := _holds(column := _plain(column))):
        return declared
    lengths = pc.utf8_length(column) if kind == "string" else pc.binary_length(column)
    if (width := pc.max(lengths).as_py() or 1) > LONGEST_ID:
        raise Error(
            f"A value of {name} has {width:,} characters, and MySQL can index and sort only"
            f" {LONGEST_ID}. Use a shorter id, or a hash of it."
        )
    return f"varbinary({width})" if kind == "binary" else f"varchar({width}){MYSQL.exact}"


def written(rows: pa.Table, most: int) -> Iterator[str]:
    """As lists for VALUES, each of at most so many bytes."""
    if not len(rows):
        return
    cells = (_literals(_plain(column)).fill_null("NULL") for column in rows.columns)
    lines = pc.binary_join_element_wise(*cells, ",")
    step = max(1, min(BATCH, most // (pc.max(pc.binary_length(lines)).as_py() + 3)))
    for start in range(0, len(rows), step):
        yield "(" + "),(".join(lines.slice(start, step).to_pylist()) + ")"


def _literals(column: Any) -> Any:
    if _holds(column) or pa.types.is_temporal(column.type):
        return _each_distinct(column, MYSQL.literal, pa.string())
    return column.cast("string")
