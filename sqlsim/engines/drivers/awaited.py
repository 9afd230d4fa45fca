"""Async drivers as plain ones. Inside `run_sync`, SQLAlchemy lets plain code wait for a result."""

import sqlite3
from collections.abc import Awaitable, Iterator
from typing import Any

from sqlsim.errors import Error

BATCH = 10_000
OUTSIDE_RUN_SYNC = (
    "An async driver works only inside run_sync:"
    " await session.run_sync(lambda s: sqlsim.connect(s).stored(name).recommend(user))."
)


def wait(pending: Awaitable[Any]) -> Any:
    from sqlalchemy.exc import MissingGreenlet
    from sqlalchemy.util import await_only

    try:
        return await_only(pending)
    except MissingGreenlet:
        raise Error(OUTSIDE_RUN_SYNC) from None


class OnItsThread:
    """The sqlite3 connection inside aiosqlite's, or a cursor of it. Only its thread may call it."""

    _host: Any
    _inner: Any

    def __init__(self, host: Any, inner: Any = None) -> None:
        vars(self).update(_host=host, _inner=inner or host._conn)

    def __getattr__(self, name: str) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            result = wait(self._host._execute(found, *arguments, **keywords))
            return OnItsThread(self._host, result) if isinstance(result, sqlite3.Cursor) else result

        if name == "autocommit":  # the one attribute that checks who reads it
            return wait(self._host._execute(getattr, self._inner, name))
        found = getattr(self._inner, name)
        return call if callable(found) and not name.endswith("_factory") else found

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._inner, name, value)

    def __iter__(self) -> Iterator[Any]:
        while rows := self.fetchmany(BATCH):
            yield from rows

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OnItsThread) and other._inner is self._inner

    def __hash__(self) -> int:
        return id(self._inner)
