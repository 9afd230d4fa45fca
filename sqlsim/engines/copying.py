"""Rows in bulk between PostgreSQL and Arrow, by COPY."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from sqlsim.arrays import to_numpy
from sqlsim.engines.base import NotPortable
from sqlsim.engines.drivers.driver import Driver

BATCH = 20_000  # rows: the server takes in one batch while the next is written
NUMBERS = {"smallint": "int16", "integer": "int32", "bigint": "int64", "double precision": "double"}
ARROW_TYPES = {
    "smallint|integer": "int32",
    "bigint": "int64",
    "real|double precision": "float64",
    "text|character varying.*|uuid": "string",
    "date": "date32",
    r"timestamp.* without time zone": "timestamp[us]",
}


def read(session: Driver, sql: str, columns: Mapping[str, str]) -> pa.Table:
    schema = pa.schema((name, _arrow_type(declared)) for name, declared in columns.items())
    codec, options = _encoding(session)
    with session.exact_text():
        text = session.copy_out(sql, format="csv", **options)
    if not text:
        return schema.empty_table()
    try:
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=schema.names, encoding=codec),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid as error:
        raise NotPortable(str(error)) from None


def write(session: Driver, table: str, rows: pa.Table, columns: Mapping[str, str]) -> None:
    target = f"{table} ({', '.join(rows.column_names)})"
    codec, options = _encoding(session)
    with session.atomic():
        if (numbers := _as_numbers(rows, columns)) is not None:
            session.copy_in(target, _binary(numbers), format="binary")
        else:
            session.copy_in(target, _text(rows, codec), format="csv", **options)


def _text(rows: pa.Table, codec: str) -> Iterator[bytes]:
    for batch in filter(len, rows.to_batches(BATCH)):
        sink = pa.BufferOutputStream()
        csv.write_csv(batch, sink, csv.WriteOptions(include_header=False))
        text = sink.getvalue().to_pybytes()
        yield text if codec == "utf-8" else text.decode().encode(codec)


def _as_numbers(rows: pa.Table, columns: Mapping[str, str]) -> pa.Table | None:
    """In the table's own types, if all are numbers, which the server then need not parse."""
    types = [NUMBERS.get(columns[name]) for name in rows.column_names]
    if not all(types) or any(column.null_count for column in rows.columns):
        return None
    try:
        return rows.cast(pa.schema(zip(rows.column_names, types, strict=True)))
    except pa.ArrowException:
        return None  # the server will name the value that does not fit


def _binary(rows: pa.Table) -> Iterator[bytes]:
    """Each row is its count of fields, then each field's length and value, all big-endian."""
    yield b"PGCOPY\n\xff\r\n\0" + bytes(8)
    for batch in filter(len, rows.to_batches(BATCH)):
        fields: list[Any] = [np.int16(batch.num_columns)]
        for column in map(to_numpy, batch.columns):
            fields += [np.int32(column.itemsize), column]
        packed = np.empty(len(batch), [("", each.dtype.newbyteorder(">")) for each in fields])
        for name, field in zip(packed.dtype.names or (), fields, strict=True):
            packed[name] = field
        yield packed.tobytes()
    yield b"\xff\xff"


def _encoding(session: Driver) -> tuple[str, dict[str, str]]:
    """A SQL_ASCII database converts nothing, so its text is in the connection's encoding."""
    if session.setting("server_encoding") == "SQL_ASCII":
        return session.codec, {}
    return "utf-8", {"encoding": "UTF8"}


def _arrow_type(declared: str) -> Any:
    if digits := re.fullmatch(r"numeric(?:\(\d+,(\d+)\))?", declared):
        return pa.decimal128(38, int(digits[1] or 0))
    if declared.endswith("with time zone"):
        return pa.timestamp("us", "UTC")
    for pattern, name in ARROW_TYPES.items():
        if re.fullmatch(pattern, declared):
            return pa.type_for_alias(name)
    raise NotPortable(f"Values of type {declared} stay in the server.")
