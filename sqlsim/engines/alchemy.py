"""The application's SQLAlchemy Engine, Connection or Session, plain or inside `run_sync`.

SQLAlchemy sees every statement. So when a task is cancelled during one, it drops the connection,
and never puts it back in the pool with a transaction open.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.orm import Session, scoped_session

from sqlsim.engines.connections import OUTSIDE_RUN_SYNC, Connection, Pool, Schemas, Values
from sqlsim.engines.forks import PerProcess
from sqlsim.errors import Error

Bind = sa.Engine | sa.Connection | Session | scoped_session[Session]
AS_IT_IS = {"no_parameters": True, "stream_results": False}  # a percent sign stays text

_FIRST_USED_IN: WeakKeyDictionary[sa.Pool, int] = WeakKeyDictionary()  # a process
_STAND_INS: WeakKeyDictionary[sa.Pool, PerProcess[sa.Pool]] = WeakKeyDictionary()


class AlchemyConnection(Connection):
    def __init__(self, bind: sa.Connection) -> None:
        pooled = bind.connection
        super().__init__(pooled.dbapi_connection, pooled.driver_connection, bind.in_transaction())
        self._bind = bind
        if not (self.is_idle or _is_always_open(self.driver)):  # begun on the driver itself
            self.caller_will_commit = True
        self.may_commit = not self.caller_will_commit

    def execute(self, sql: str, values: Values = None) -> Any:
        with self._driver_errors():
            result = self._bind.exec_driver_sql(sql, values or None, AS_IT_IS)
        return result.cursor if result.returns_rows else None

    def execute_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        with self._driver_errors():
            self._bind.exec_driver_sql(sql, list(map(tuple, rows)))

    def commit(self) -> None:
        with self._driver_errors():
            self._bind.commit()

    def rollback(self) -> None:
        with self._driver_errors():
            self._bind.rollback()

    @property
    def is_idle(self) -> bool:
        return self._bind.invalidated or super().is_idle

    @contextmanager
    def _driver_errors(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise error.orig or error from None
        except sa.exc.PendingRollbackError as error:
            raise Error(f"The connection was lost. {error}") from None

    def end_autobegin(self) -> None:
        """SQLAlchemy begins with any statement, and what was idle is left idle."""
        if not self.caller_will_commit and self._bind.in_transaction():
            self.rollback() if self._bind.invalidated else self.commit()


class AlchemyPool(Pool):
    def __init__(self, bind: Bind, owned: bool = False) -> None:
        super().__init__()
        self._bind, self._owned = bind, owned
        self._one_at_a_time = PerProcess(threading.RLock)
        try:
            source = bind.get_bind() if isinstance(bind, Session | scoped_session) else bind
        except sa.exc.UnboundExecutionError:
            raise Error("This Session has no one engine. Give the ratings' Engine.") from None
        self.engine = source.engine
        _FIRST_USED_IN.setdefault(self.engine.pool, self._process)
        self.schemas = self._current()[1]

    def close(self) -> None:
        if self._owned:
            self.engine.dispose(close=self._process == os.getpid())
        super().close()

    def _current(self) -> tuple[sa.Engine | sa.Connection, Schemas]:
        """What a statement of the application's would now run on, and its schema_translate_map."""
        bind = self._bind() if isinstance(self._bind, scoped_session) else self._bind
        options = {}
        if isinstance(bind, Session):
            options = dict(getattr(bind, "execution_options", {}))  # from SQLAlchemy 2.1
            if bind.autoflush:
                bind.flush()  # as before its own queries; an error is the application's
            # Asking an idle session for its connection would leave it in a transaction.
            with _connecting():
                bind = bind.connection() if bind.in_transaction() else bind.get_bind()
        options = {**options, **bind.get_execution_options()}
        return bind, dict(options.get("schema_translate_map") or {})

    @contextmanager
    def checkout(self) -> Iterator[Any]:
        if self.engine.dialect.is_async and import_module("greenlet").getcurrent().parent is None:
            raise Error(OUTSIDE_RUN_SYNC)
        bind, schemas = self._current()
        if schemas != self.schemas:
            raise Error(
                f"This object was made under the schema_translate_map {self.schemas}, which is now"
                f" {schemas}. Call connect() for each tenant, once its map is set."
            )
        with ExitStack() as loan:
            with _connecting():
                connection = self._borrow(bind, loan)
            yield connection.driver if self.engine.name == "duckdb" else connection

    def _borrow(self, bind: sa.Engine | sa.Connection, loan: ExitStack) -> Connection:
        if isinstance(bind, sa.Engine):
            if _is_inherited(bind):  # through a pool like the application's, which stays as it is
                stand_in = _STAND_INS.setdefault(bind.pool, PerProcess(bind.pool.recreate))
                bind = sa.Connection(bind, stand_in.get().connect())
            elif isinstance(bind.pool, sa.StaticPool):
                loan.enter_context(self._one_at_a_time.get())
                return _shared(bind.pool.connection, bind.pool.connection.in_use)
            elif isinstance(bind.pool, sa.pool.SingletonThreadPool) and (
                pooled := _still_out(bind)
            ):
                return _shared(pooled, in_use=True)
            else:
                bind = bind.connect()
            loan.enter_context(bind)
        if self.engine.name == "duckdb":
            return Connection(bind.connection.driver_connection)
        connection = AlchemyConnection(bind)
        loan.callback(connection.end_autobegin)
        return connection


@contextmanager
def _connecting() -> Iterator[None]:
    try:
        yield
    except sa.exc.MissingGreenlet:
        raise Error(OUTSIDE_RUN_SYNC) from None
    except (sa.exc.SQLAlchemyError, OSError) as error:
        cause = getattr(error, "orig", None) or error
        raise Error(f"Cannot connect to the database: {cause}") from None


def _shared(pooled: Any, in_use: bool) -> Connection:
    """An Engine's only one. Handing it back to the pool would roll back what others have open."""
    connection = Connection(pooled.dbapi_connection, pooled.driver_connection)
    connection.may_commit = not in_use and _is_always_open(connection.driver)
    return connection


def _still_out(engine: sa.Engine) -> Any:
    """This thread's connection, if something else has it checked out."""
    pooled = engine.raw_connection()
    pooled.close()
    return pooled if pooled.is_valid else None


def _is_always_open(driver: Any) -> bool:
    """With `autocommit=False`, sqlite3 keeps an empty transaction. aiosqlite does not say."""
    unsaid = type(driver).__module__.startswith("aiosqlite")
    return hasattr(driver, "in_transaction") and getattr(driver, "autocommit", not unsaid) is False


def _is_inherited(engine: sa.Engine) -> bool:
    """Whether the pool may hold a parent process's sockets or files."""
    if _FIRST_USED_IN.setdefault(engine.pool, os.getpid()) == os.getpid():
        return False
    in_memory = engine.url.database in (None, "", ":memory:") or "memory" in str(engine.url.query)
    return engine.name not in ("sqlite", "duckdb") or not in_memory
