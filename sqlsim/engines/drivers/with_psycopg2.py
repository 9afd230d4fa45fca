"""psycopg2, which sends and reads everything as text."""

import io
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import psycopg2
from psycopg2 import extensions

from sqlsim.engines.base import Row
from sqlsim.engines.drivers.driver import Described, copy_options, set_locally
from sqlsim.engines.drivers.statements import WritesValues

NUMERIC, BYTEA = 1700, 17


class Psycopg2(WritesValues):
    errors = (psycopg2.Error, UnicodeError)

    @property
    def codec(self) -> str:
        codec = extensions.encodings[self.connection.encoding]
        return "utf-8" if codec in ("ascii", "utf_8") else str(codec)

    def _begin(self) -> bool:
        """Inside `with connection:` the driver begins a transaction even under autocommit."""
        super()._begin()
        return bool(self.connection.status != extensions.STATUS_BEGIN)

    def _cursor(self) -> Any:
        return self.connection.cursor(cursor_factory=extensions.cursor)

    def command(self, sql: str) -> None:
        self._cursor().execute(sql)

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Row]:
        if not self.is_idle or self.caller_will_commit:
            with self.exact_text():
                return self.fetch(sql, values)
        # Statements that are sent together are one transaction, and the settings end with it.
        together = f"{set_locally()}; {self._one(sql, values)}"
        with nullcontext() if self.autocommits else self.atomic(one_statement=True):
            return self._redialling(self._fetch, together)

    def fetch(self, sql: str, values: Sequence[object] = ()) -> list[Row]:
        return self._fetch(self._one(sql, values))

    def _fetch(self, sql: str) -> list[Row]:
        cursor, is_ascii = self._cursor(), self.connection.encoding == "SQLASCII"
        if is_ascii:
            extensions.register_type(extensions.BYTES, cursor)
        cursor.execute(sql.encode(self.codec))
        if not cursor.description:
            return []
        rows: list[Row] = cursor.fetchall()
        if is_ascii or any(column.type_code == BYTEA for column in cursor.description):
            return [tuple(map(_plain, row)) for row in rows]
        return rows

    def describe(self, sql: str) -> list[Described]:
        cursor = self._cursor()
        cursor.execute(self._one(sql).encode(self.codec))
        return [
            Described(column.name, column.type_code, _modifier(column))
            for column in cursor.description
        ]

    def copy_out(self, sql: str, **options: str) -> bytes:
        data, copy = io.BytesIO(), f"COPY ({sql}) TO STDOUT ({copy_options(options)})"
        self._cursor().copy_expert(self._one(copy).encode(self.codec), data)
        return data.getvalue()

    def copy_in(self, table: str, parts: Iterable[bytes], **options: str) -> None:
        copy = f"COPY {table} FROM STDIN ({copy_options(options)})"
        self._cursor().copy_expert(copy.encode(self.codec), _Reader(parts))


class _Reader:
    def __init__(self, parts: Iterable[bytes]) -> None:
        self._parts = iter(parts)

    def read(self, size: int = -1) -> bytes:
        return next(self._parts, b"")

    readline = read


def _plain(value: object) -> object:
    if isinstance(value, memoryview):
        return bytes(value)
    return value.decode() if isinstance(value, bytes) else value


def _modifier(column: Any) -> int:
    """Of a numeric, as the server packs it."""
    is_sized = column.type_code == NUMERIC and 0 < (column.precision or 0) < 0xFFFF
    return int(column.precision << 16 | column.scale) + 4 if is_sized else -1
