"""psycopg 3, plain or async."""

import selectors
from collections.abc import Iterable, Sequence
from typing import Any

import psycopg
from psycopg.adapt import Loader
from psycopg.rows import tuple_row

from sqlsim.engines.base import Row
from sqlsim.engines.drivers.awaited import wait
from sqlsim.engines.drivers.driver import Described, Driver, copy_options


class _Utf8(Loader):
    format = psycopg.pq.Format.BINARY

    def load(self, data: Any) -> str:
        return str(data, "utf-8")


class Psycopg(Driver):
    errors = (psycopg.Error, UnicodeError)
    cursor_type: Any = psycopg.RawCursor  # which leaves percent signs alone

    @property
    def codec(self) -> str:
        return "utf-8" if (codec := self.connection.info.encoding) == "ascii" else str(codec)

    def _cursor(self) -> Any:
        cursor = self.cursor_type(self.connection, row_factory=tuple_row)
        if self.connection.pgconn.parameter_status(b"client_encoding") == b"SQL_ASCII":
            for name in ("text", "varchar", "bpchar", "name"):  # they would come as bytes
                cursor.adapters.register_loader(name, _Utf8)
        return cursor

    def _done(self, call: Any) -> Any:
        return call

    def _run(self, sql: str, values: Sequence[object] = (), binary: bool = True) -> Any:
        # The binary protocol takes one statement only, and no setting changes its values.
        cursor, statement = self._cursor(), sql.encode(self.codec)
        return self._done(cursor.execute(statement, values or None, binary=binary, prepare=False))

    def command(self, sql: str) -> None:
        self._run(sql, binary=False)

    def fetch(self, sql: str, values: Sequence[object] = ()) -> list[Row]:
        cursor = self._run(sql, values)
        return self._done(cursor.fetchall()) if cursor.pgresult.nfields else []

    def describe(self, sql: str) -> list[Described]:
        result = self._run(sql).pgresult
        return [
            Described(result.fname(at).decode(self.codec), result.ftype(at), result.fmod(at))
            for at in range(result.nfields)
        ]

    def _copy(self, sql: str, options: dict[str, str]) -> Any:
        return self._cursor().copy(f"COPY {sql} ({copy_options(options)})".encode(self.codec))

    def copy_out(self, sql: str, **options: str) -> bytearray:
        """Through libpq, since the driver's own loop over rows is slower than the server."""
        data, server = bytearray(), self.connection.pgconn
        next_row = server.get_copy_data
        with self._copy(f"({sql}) TO STDOUT", options), selectors.DefaultSelector() as socket:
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
                    raise psycopg.DatabaseError(result.get_error_message(self.codec))
        return data

    def copy_in(self, table: str, parts: Iterable[bytes], **options: str) -> None:
        with self._copy(f"{table} FROM STDIN", options) as copy:
            for part in parts:
                copy.write(part)


class AsyncPsycopg(Psycopg):
    cursor_type = psycopg.AsyncRawCursor

    def _done(self, call: Any) -> Any:
        return wait(call)

    def _end(self, how: str) -> None:
        wait(getattr(self.connection, how)())

    def copy_out(self, sql: str, **options: str) -> bytearray:
        async def read() -> None:
            async with self._copy(f"({sql}) TO STDOUT", options) as copy:
                async for row in copy:
                    data.extend(row)

        data = bytearray()
        wait(read())
        return data

    def copy_in(self, table: str, parts: Iterable[bytes], **options: str) -> None:
        async def write() -> None:
            async with self._copy(f"{table} FROM STDIN", options) as copy:
                for part in parts:
                    await copy.write(part)

        wait(write())
