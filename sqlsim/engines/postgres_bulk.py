"""Rows in bulk between PostgreSQL and Arrow, by COPY where the driver offers it."""

import io
import re
import selectors
from collections.abc import Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from sqlsim.arrays import to_numpy
from sqlsim.engines.base import NotPortable
from sqlsim.engines.postgres_session import Session, codec_of, sendable
from sqlsim.query.statements import array_literal

BATCH = 20_000  # rows: the server takes in one batch while the next is written
NUMBERS = {"smallint": "int16", "integer": "int32", "bigint": "int64", "double precision": "double"}
ARROW_TYPES = {
    "smallint|integer": "int32",
    "bigint": "int64",
    "real|double precision": "float64",
    "text|character varying.*|uuid": "string",
    "bytea": "binary",
    "date": "date32",
    r"timestamp.* without time zone": "timestamp[us]",
}


def read(session: Session, sql: str, columns: Mapping[str, str]) -> pa.Table:
    schema = pa.schema((name, _arrow_type(declared)) for name, declared in columns.items())
    cursor = _copying_cursor(session, schema)
    try:
        if cursor is None:
            return _fetched(session, sql, schema)
        codec, options = _encoding(session)
        return _parsed(_copy_out(cursor, f"COPY ({sql}) TO STDOUT ({options})"), schema, codec)
    except pa.ArrowInvalid as error:
        raise NotPortable(str(error)) from None


def write(session: Session, table: str, rows: pa.Table, columns: Mapping[str, str]) -> None:
    target = f"{table} ({', '.join(rows.column_names)})"
    if (cursor := _copying_cursor(session, rows.schema)) is None:
        for start in range(0, len(rows), BATCH):
            session.execute(f"INSERT INTO {target} {unnested(rows.slice(start, BATCH), columns)}")
    elif (numbers := _as_numbers(rows, columns)) is not None:
        _copy_in(cursor, f"COPY {target} FROM STDIN (FORMAT binary)", _binary(numbers))
    else:
        codec, options = _encoding(session)
        _copy_in(cursor, f"COPY {target} FROM STDIN ({options})", _text(rows, codec))


def unnested(rows: pa.Table, columns: Mapping[str, str]) -> str:
    """A query that gives these rows, in the types of a table's columns."""
    texts = (each if _is_binary(each.type) else each.cast("string") for each in rows.columns)
    arrays = (
        f"{array_literal(values.to_pylist())}::{columns[name]}[]"
        for name, values in zip(rows.column_names, texts, strict=True)
    )
    return f"SELECT * FROM unnest({', '.join(arrays)})"


def _is_binary(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def _copying_cursor(session: Session, schema: pa.Schema) -> Any:
    """None for an async driver, for psycopg2 under gevent, and for bytes, which CSV cannot hold."""
    connection = session.connection
    if not hasattr(connection.driver, "info") or hasattr(connection.driver, "__aenter__"):
        return None
    if hasattr(connection.driver, "encoding"):
        from psycopg2.extensions import get_wait_callback

        if get_wait_callback():
            return None
    return None if any(map(_is_binary, schema.types)) else connection.cursor()


def _fetched(session: Session, sql: str, schema: pa.Schema) -> pa.Table:
    """A batch at a time, and as text, which no driver's or application's adapter changes."""
    names = [f"c{at}" for at in range(len(schema))]
    kinds = [each if _is_binary(each) else pa.string() for each in schema.types]
    texts = (n + "::text" * (k == pa.string()) for n, k in zip(names, kinds, strict=True))
    select = f"SELECT {', '.join(texts)} FROM ({sql}) AS each ({', '.join(names)})"
    session.execute(f"DECLARE sqlsim_rows NO SCROLL CURSOR FOR {select}")
    parts = [schema.empty_table()]
    while rows := session.fetch(f"FETCH {BATCH} FROM sqlsim_rows"):
        columns = list(map(pa.array, zip(*rows, strict=True), kinds))
        parts.append(pa.table(columns, schema.names).cast(schema))
    session.execute("CLOSE sqlsim_rows")
    return pa.concat_tables(parts[1:] or parts)


def _copy_out(cursor: Any, sql: str) -> bytes | bytearray:
    statement = sendable(sql, cursor.connection)
    if hasattr(cursor, "copy_expert"):
        cursor.copy_expert(statement, file := io.BytesIO())
        return file.getvalue()
    import psycopg

    # Through psycopg's libpq interface, since its own loop over rows is slower than the server.
    data, server = bytearray(), cursor.connection.pgconn
    next_row = server.get_copy_data
    with cursor.copy(statement), selectors.DefaultSelector() as socket:
        socket.register(server.socket, selectors.EVENT_READ)
        size = 0
        while size >= 0:
            size, row = next_row(1)
            if size > 0:
                data += row
            elif not size:
                socket.select()
                server.consume_input()
        for result in list(iter(server.get_result, None)):
            if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
                raise psycopg.DatabaseError(result.get_error_message(codec_of(cursor.connection)))
    return data


def _copy_in(cursor: Any, sql: str, parts: Iterable[bytes]) -> None:
    statement, parts = sendable(sql, cursor.connection), iter(parts)
    if hasattr(cursor, "copy_expert"):
        file = SimpleNamespace(read=lambda size: next(parts, b""), readline=None)
        cursor.copy_expert(statement, file)
        return
    with cursor.copy(statement) as copy:
        for part in parts:
            copy.write(part)


def _parsed(text: bytes | bytearray, schema: pa.Schema, codec: str) -> pa.Table:
    if not text:
        return schema.empty_table()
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


def _encoding(session: Session) -> tuple[str, str]:
    """A SQL_ASCII database converts nothing, so its text is in the connection's encoding."""
    if session.announced("server_encoding") == "SQL_ASCII":
        return codec_of(session.connection.driver), "FORMAT csv"
    return "utf-8", "FORMAT csv, ENCODING 'UTF8'"


def _arrow_type(declared: str) -> Any:
    if digits := re.fullmatch(r"numeric(?:\(\d+,(\d+)\))?", declared):
        return pa.decimal128(38, int(digits[1] or 0))
    if declared.endswith("with time zone"):
        return pa.timestamp("us", "UTC")
    for pattern, name in ARROW_TYPES.items():
        if re.fullmatch(pattern, declared):
            return pa.type_for_alias(name)
    raise NotPortable(f"Values of type {declared} stay in the server.")
