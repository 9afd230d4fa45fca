"""Connections, and the pools that lend them.

Every database is reached by `with pool as connection`. SQLite and PostgreSQL get a `Connection`,
which runs statements through whatever the application gave us. DuckDB and Spark get their own.
"""

from __future__ import annotations

import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from sqlsim.engines.forks import CLOSED, PerProcess, Slot
from sqlsim.errors import Error

MOST_CONNECTIONS, MOST_RESTING = 15, 5  # to a server
Values = Mapping[str, object] | None
Schemas = Mapping[str | None, str | None]


class Connection:
    """A DB-API connection. A framework's subclass sends the same calls through that framework."""

    def __init__(self, dbapi: Any, driver: Any = None, caller_will_commit: bool = False) -> None:
        self.dbapi = dbapi
        self.driver = driver or dbapi  # which tells its state. They differ when it is async.
        self.caller_will_commit = caller_will_commit  # even if the driver has not begun yet
        self.may_commit = False  # whether an open transaction is known to hold nobody's work

    def cursor(self) -> Any:
        return self.dbapi.cursor()

    def execute(self, sql: str, values: Values = None) -> Any:
        """Gives a cursor if there are rows to fetch, and raises the driver's own errors."""
        cursor = self.cursor()
        cursor.execute(sql, *[values] if values else [])
        return cursor if cursor.description else None

    def execute_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        self.cursor().executemany(sql, rows)

    def commit(self) -> None:
        self.dbapi.commit()

    def rollback(self) -> None:
        self.dbapi.rollback()

    def close(self) -> None:
        self.dbapi.close()

    @property
    def is_idle(self) -> bool:
        """Whether the database has no transaction open, as each driver tells it."""
        if hasattr(self.driver, "in_transaction"):
            return not self.driver.in_transaction
        if hasattr(self.driver, "is_in_transaction"):
            return not self.driver.is_in_transaction()
        return bool(self.driver.info.transaction_status == 0)


def this_caller() -> Hashable:
    """Tasks take turns on one thread, each in a greenlet of its own."""
    greenlet = sys.modules.get("greenlet")
    task = greenlet.getcurrent() if hasattr(greenlet, "getcurrent") and greenlet else None
    return os.getpid(), threading.get_ident() if task is None or task.parent is None else task


@dataclass(slots=True)
class _Loan:
    checkout: AbstractContextManager[Any]
    connection: Any
    depth: int = 0


class Pool(ABC):
    """Lends a caller one connection until its outermost `with` block ends."""

    def __init__(self) -> None:
        self.closed = False
        self.schemas: Schemas = {}  # the application's names for schemas, and the real ones
        self._loans: dict[Hashable, _Loan] = {}
        self._process = os.getpid()

    @abstractmethod
    def checkout(self) -> AbstractContextManager[Any]: ...

    def close(self) -> None:
        """Closes only what sqlsim opened."""
        self.closed = True

    def __enter__(self) -> Any:
        if self.closed:
            raise Error(CLOSED)
        if not (loan := self._loans.get(caller := this_caller())):
            checkout = self.checkout()
            loan = self._loans[caller] = _Loan(checkout, checkout.__enter__())
        loan.depth += 1
        return loan.connection

    def __exit__(self, *exception: object) -> None:
        if loan := self._loans.get(caller := this_caller()):  # a forked child has none
            loan.depth -= 1
            if not loan.depth:
                del self._loans[caller]
                loan.checkout.__exit__(None, None, None)

    def _refuse_inherited(self, what: str) -> None:
        if self._process != os.getpid():
            raise Error(
                f"This {what} was opened before the process forked, and is the parent's."
                " Connect after the fork, or give sqlsim a path or a URL."
            )


class SinglePool(Pool):
    """The application's one connection, for one thread at a time."""

    def __init__(self, connection: Any) -> None:
        super().__init__()
        self._connection, self._lock = connection, threading.RLock()

    @contextmanager
    def checkout(self) -> Iterator[Any]:
        self._refuse_inherited("connection")
        with self._lock:
            yield self._connection


class DriverPool(Pool):
    """The application's pool of a driver's connections."""

    def __init__(
        self, pool: Any, wrap: Callable[[Any], Connection], error: type[Exception]
    ) -> None:
        super().__init__()
        self._pool, self._wrap, self._error = pool, wrap, error

    @contextmanager
    def checkout(self) -> Iterator[Connection]:
        self._refuse_inherited("pool")
        try:
            dbapi = self._pool.getconn()
        except self._error as error:
            raise Error(f"Cannot get a connection from the pool: {error}") from None
        try:
            yield self._wrap(dbapi)
        finally:
            self._pool.putconn(dbapi)


class EmbeddedPool(Pool):
    """Our own connections to SQLite or DuckDB. With several, threads work at once."""

    def __init__(self, *slots: Slot) -> None:
        super().__init__()
        self._slots = slots

    @contextmanager
    def checkout(self) -> Iterator[Any]:
        patience = 0.0 if self._slots[1:] else -1
        while True:
            # The first that is free, so that the others open only when they are needed.
            for slot in self._slots:
                if (connection := slot.acquire(patience)) is not None:
                    try:
                        yield connection
                    finally:
                        slot.release()
                    return
            patience = 0.001

    def close(self) -> None:
        super().close()
        for slot in self._slots:
            slot.close()


class ServerPool(Pool):
    """Our own connections to a server. A forked child makes its own."""

    def __init__(self, connect: Callable[[], Any]) -> None:
        """`connect` gives a `Connection`, which is told when it has been resting."""
        from sqlalchemy import QueuePool

        super().__init__()
        extra = MOST_CONNECTIONS - MOST_RESTING
        self._queue = PerProcess(
            lambda: QueuePool(connect, MOST_RESTING, extra, use_lifo=True, reset_on_return=None)
        )

    @contextmanager
    def checkout(self) -> Iterator[Connection]:
        from sqlalchemy import exc

        try:
            pooled = self._queue.get().connect()
        except exc.TimeoutError:
            busy = f"All {MOST_CONNECTIONS} connections are busy. Give sqlsim a larger pool."
            raise Error(busy) from None
        connection: Any = pooled.dbapi_connection
        try:
            yield connection
        finally:
            if connection.is_idle and not self.closed:
                connection.has_rested = True
                pooled.close()
            else:
                pooled.invalidate()

    def close(self) -> None:
        super().close()
        if queue := self._queue.peek():
            queue.dispose()

    __del__ = close
