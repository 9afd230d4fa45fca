"""asyncpg, inside SQLAlchemy's `run_sync`."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

import asyncpg

from sqlsim.engines.base import Row
from sqlsim.engines.drivers.awaited import wait
from sqlsim.engines.drivers.driver import Described, copy_options
from sqlsim.engines.drivers.statements import WritesValues


class Asyncpg(WritesValues):
    """It refuses a bound value of another type than the column's. The server would not."""

    errors = (asyncpg.PostgresError, asyncpg.InterfaceError, OSError, UnicodeError)

    @property
    def is_idle(self) -> bool:
        return not self.connection.is_in_transaction()

    @property
    def autocommits(self) -> bool:
        return True

    def setting(self, name: str) -> str:
        return str(getattr(self.connection.get_settings(), name))

    def _prepared(self, sql: str) -> Any:
        return wait(self.connection.prepare(sql, name=""))

    def command(self, sql: str) -> None:
        wait(self.connection.execute(sql))

    def fetch(self, sql: str, values: Sequence[object] = ()) -> list[Row]:
        return list(map(tuple, wait(self._prepared(self._one(sql, values)).fetch())))

    def describe(self, sql: str) -> list[Described]:
        columns = self._prepared(sql).get_attributes()
        return [Described(column.name, column.type.oid) for column in columns]

    def copy_out(self, sql: str, **options: str) -> bytearray:
        async def keep(part: bytes) -> None:
            data.extend(part)

        data = bytearray()
        wait(self.connection.copy_from_query(self._one(sql), output=keep, **options))
        return data

    def copy_in(self, table: str, parts: Iterable[bytes], **options: str) -> None:
        async def source() -> AsyncIterator[bytes]:
            for part in parts:
                yield part

        # Its public call takes a table's name unquoted, and then only writes this statement.
        copy = f"COPY {table} FROM STDIN ({copy_options(options)})"
        wait(self.connection._copy_in(copy, source(), None))
