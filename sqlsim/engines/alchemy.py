"""Reach the driver's connection behind a SQLAlchemy Engine, Connection or Session."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.orm import Session, scoped_session

from sqlsim.engines.base import Database
from sqlsim.engines.drivers.awaited import OUTSIDE_RUN_SYNC, OnItsThread
from sqlsim.engines.drivers.choosing import backend
from sqlsim.engines.handles import PerProcess
from sqlsim.engines.lending import Lent, Loan
from sqlsim.engines.sqlite import outside_transaction
from sqlsim.errors import Error

Bind = sa.Engine | sa.Connection | Session | scoped_session[Session]
BINDS = (sa.Engine, sa.Connection, Session, scoped_session)

_FIRST_USED_IN: WeakKeyDictionary[sa.Pool, int] = WeakKeyDictionary()  # a process
_STAND_INS: WeakKeyDictionary[sa.Pool, PerProcess[sa.Pool]] = WeakKeyDictionary()


def open_bind(bind: Bind, owned: bool = False) -> Database:
    handle = Borrowed(bind, owned)
    dialect = handle.engine.dialect
    is_async_psycopg = dialect.driver == "psycopg" and dialect.is_async
    return backend(dialect.name, "psycopg_async" if is_async_psycopg else dialect.driver, handle)


class Borrowed(Lent):
    """Statements go to the driver as they are, so that a colon or percent sign stays text."""

    def __init__(self, bind: Bind, owned: bool = False) -> None:
        super().__init__()
        self._bind, self._owned, self._process = bind, owned, os.getpid()
        self._one_at_a_time = PerProcess(threading.RLock)
        try:
            source = bind.get_bind() if isinstance(bind, Session | scoped_session) else bind
        except sa.exc.UnboundExecutionError:
            raise Error("This Session has no one engine. Give the ratings' Engine.") from None
        self.engine = source.engine
        _FIRST_USED_IN.setdefault(self.engine.pool, self._process)

    def close(self) -> None:
        if self._owned:
            self.engine.dispose(close=self._process == os.getpid())
        super().close()

    @contextmanager
    def _lend(self) -> Iterator[Loan]:
        bind = self._bind() if isinstance(self._bind, scoped_session) else self._bind
        if isinstance(bind, Session) and bind.autoflush:
            bind.flush()  # as before any query of the session's own; an error is the application's
        with ExitStack() as block:
            try:
                loan = self._borrow(bind, block)
            except sa.exc.MissingGreenlet:
                raise Error(OUTSIDE_RUN_SYNC) from None
            except (sa.exc.SQLAlchemyError, OSError) as error:
                cause = getattr(error, "orig", None) or error
                raise Error(f"Cannot connect to the database: {cause}") from None
            yield loan

    def _borrow(self, bind: sa.Engine | sa.Connection | Session, block: ExitStack) -> Loan:
        if isinstance(bind, Session):
            # Asking an idle session for its connection would leave it in a transaction.
            bind = bind.connection() if bind.in_transaction() else bind.get_bind()
        if isinstance(bind, sa.Engine):
            if isinstance(bind.pool, sa.StaticPool) and not _is_inherited(bind):
                # Handing this shared connection back would roll back whatever is open on it.
                block.enter_context(self._one_at_a_time.get())
                connection = self._driver_of(bind.pool.connection)
                if not bind.pool.connection.in_use:
                    block.enter_context(outside_transaction(connection))
                return connection, False
            bind = block.enter_context(_connect(bind))
        is_shared = getattr(bind.connection, "_counter", 1) > 1  # with this thread's sessions
        connection, in_transaction = self._driver_of(bind.connection), bind.in_transaction()
        if in_transaction and self.engine.driver == "asyncpg":
            if not connection.is_in_transaction():
                bind.exec_driver_sql("SELECT 1")  # SQLAlchemy begins with its first statement
        elif not (in_transaction or is_shared):
            block.enter_context(outside_transaction(connection))
        block.callback(_discard_if_lost, bind, connection)
        return connection, in_transaction

    def _driver_of(self, pooled: Any) -> Any:
        connection = pooled.driver_connection
        return OnItsThread(connection) if self.engine.driver == "aiosqlite" else connection


def _is_inherited(engine: sa.Engine) -> bool:
    """Whether the pool may hold a parent process's sockets or files."""
    if _FIRST_USED_IN.setdefault(engine.pool, os.getpid()) == os.getpid():
        return False
    in_memory = engine.url.database in (None, "", ":memory:") or "memory" in str(engine.url.query)
    return engine.name == "postgresql" or not in_memory


def _connect(engine: sa.Engine) -> sa.Connection:
    """After a fork, through a pool like the application's, which is left as it is."""
    if not _is_inherited(engine):
        return engine.connect()
    stand_in = _STAND_INS.setdefault(engine.pool, PerProcess(engine.pool.recreate))
    return sa.Connection(engine, stand_in.get().connect())


def _discard_if_lost(bind: sa.Connection, connection: Any) -> None:
    """SQLAlchemy did not see our statement fail, so it would go on using the connection."""
    if bind.engine.name == "postgresql" and not bind.invalidated:
        is_asyncpg = bind.engine.driver == "asyncpg"
        if connection.is_closed() if is_asyncpg else connection.closed:
            bind.invalidate()
