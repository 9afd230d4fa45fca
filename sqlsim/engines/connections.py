"""Connections, and the pools that lend the application's. Ours are in pools.py.

Every database is reached by `with pool as connection`. DuckDB and Spark get their own, and the rest
a `Connection`, which runs statements through whatever the application gave us.
"""

import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from sqlsim.errors import Error

CLOSED = "These ratings are closed. Call connect() or load() again."
OUTSIDE_RUN_SYNC = (
    "An async driver works only inside run_sync:"
    " await session.run_sync(lambda s: sqlsim.connect(s).stored(name).recommend(user))."
)
IN_TRANSACTION = 1568  # the number of an error of MySQL's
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
        if hasattr(self.driver, "get_autocommit"):
            return _takes_next_settings(self.driver)
        return bool(self.driver.info.transaction_status == 0)


def _takes_next_settings(driver: Any) -> bool:
    """MySQL's drivers do not tell, but its server refuses these while a transaction is open."""
    try:
        driver.cursor().execute("SET TRANSACTION READ WRITE")
        driver.rollback()  # which forgets them
    except driver.Error as error:
        return bool(error.args[0] != IN_TRANSACTION)
    return True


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

    def checkout(self) -> AbstractContextManager[Any]:
        return self

    def __enter__(self) -> Any:
        """Its lock counts the blocks. A loan would take longer than a lookup in SQLite."""
        if self.closed:
            raise Error(CLOSED)
        self._refuse_inherited("connection")
        self._lock.acquire()
        return self._connection

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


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
