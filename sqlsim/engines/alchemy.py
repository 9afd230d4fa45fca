"""Reach the driver's connection behind a SQLAlchemy Engine, Connection or Session."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, scoped_session

from sqlsim.engines.handles import Handle, closed_error
from sqlsim.errors import Error

Bind = sa.Engine | sa.Connection | Session | scoped_session[Session]
BINDS = (sa.Engine, sa.Connection, Session, scoped_session)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.blocks: list[ExitStack] = []
        self.connection: Any = None
        self.in_callers_transaction = False


class Borrowed(Handle):
    """Statements go to the driver as they are, so that a colon or percent sign stays text."""

    def __init__(self, bind: Bind, owned: bool = False) -> None:
        self._bind, self._owned = bind, owned
        self._thread = _PerThread()
        self._one_at_a_time = threading.RLock()
        try:
            source = bind.get_bind() if isinstance(bind, Session | scoped_session) else bind
        except sa.exc.UnboundExecutionError:
            raise Error("This Session has no one engine. Give the ratings' Engine.") from None
        self.engine = source.engine

    def __enter__(self) -> Any:
        if self.closed:
            raise closed_error()
        block, thread = ExitStack(), self._thread
        if not thread.blocks:
            if isinstance(self._bind, Session | scoped_session) and self._bind.autoflush:
                # As before any query of the session's own, and any error is the application's.
                self._bind.flush()
            try:
                thread.connection, thread.in_callers_transaction = block.enter_context(
                    self._borrow()
                )
            except sa.exc.SQLAlchemyError as error:
                cause = getattr(error, "orig", None) or error
                raise Error(f"Cannot connect to the database: {cause}") from None
        thread.blocks.append(block)
        return thread.connection

    def __exit__(self, *exception: object) -> None:
        self._thread.blocks.pop().close()

    def caller_will_commit(self) -> bool:
        return self._thread.in_callers_transaction

    def close(self) -> None:
        if self._owned:
            self.engine.dispose()
        super().close()

    @contextmanager
    def _borrow(self) -> Iterator[tuple[Any, bool]]:
        bind = self._bind() if isinstance(self._bind, scoped_session) else self._bind
        if isinstance(bind, Session):
            # Asking an idle session for its connection would leave it in a transaction.
            bind = bind.connection() if bind.in_transaction() else bind.get_bind()
        if isinstance(bind, sa.Connection):
            yield bind.connection.driver_connection, bind.in_transaction()
        elif isinstance(bind.pool, sa.StaticPool):
            # Handing this shared connection back would roll back whatever is open on it.
            with self._one_at_a_time:
                yield bind.pool.connection.driver_connection, False
        else:
            with bind.connect() as connection:
                yield connection.connection.driver_connection, False
