"""Django's connection: whichever one its alias means in this thread, at the time of the call."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from django import db as django_db
from django.utils.connection import ConnectionProxy

from sqlsim.engines.connections import Connection, Pool, Values
from sqlsim.engines.forks import abandon
from sqlsim.errors import Error

# What we have used, and in which process: each wrapper's connection, and each alias's pool.
_CONNECTIONS: WeakKeyDictionary[Any, tuple[Any, int]] = WeakKeyDictionary()
_POOLS: dict[tuple[Any, str], tuple[Any, int]] = {}


class DjangoConnection(Connection):
    """Through Django's cursor, so that its query log and `execute_wrapper` see each statement."""

    def __init__(self, wrapper: Any) -> None:
        in_atomic = not wrapper.get_autocommit()  # which also connects
        super().__init__(wrapper, wrapper.connection, in_atomic)

    def execute(self, sql: str, values: Values = None) -> Any:
        with self._driver_errors():
            cursor = self.cursor()
            cursor.execute(sql.replace("%", "%%") if values else sql, values or None)
        return cursor.cursor if cursor.description else None

    def execute_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        with self._driver_errors():
            self.cursor().executemany(sql.replace("%", "%%"), rows)

    @contextmanager
    def _driver_errors(self) -> Iterator[None]:
        try:
            yield
        except django_db.Error as error:
            raise error.__cause__ or error from None


class DjangoPool(Pool):
    def __init__(self, target: Any) -> None:
        super().__init__()
        self.alias = alias = target.alias
        is_listed = alias in django_db.connections and django_db.connections[alias] is target
        self._unlisted = None if is_listed or isinstance(target, ConnectionProxy) else target

    def wrapper(self) -> Any:
        return self._unlisted or django_db.connections[self.alias]

    @contextmanager
    def checkout(self) -> Iterator[Connection]:
        wrapper = self.wrapper()
        if self._process != os.getpid():  # some servers fork without running Python's hooks
            _leave_inherited()
        wrapper.validate_no_broken_transaction()
        try:
            wrapper.close_if_health_check_failed()
            connection = DjangoConnection(wrapper)
        except django_db.Error as error:
            raise Error(f"Cannot connect to the database: {error}") from None
        _CONNECTIONS[wrapper] = wrapper.connection, os.getpid()
        if pool := getattr(wrapper, "pool", None):
            _POOLS[type(wrapper), wrapper.alias] = pool, os.getpid()
        yield connection


def _leave_inherited() -> None:
    """We may have opened them before a fork, when the application itself had opened none."""
    for (backend_class, alias), (pool, process) in list(_POOLS.items()):
        # Django's public close_pool() would end the parent's sessions.
        if process != os.getpid() and backend_class._connection_pools.get(alias) is pool:
            abandon(backend_class._connection_pools.pop(alias))
    for wrapper, (connection, process) in list(_CONNECTIONS.items()):
        if process != os.getpid() and connection is wrapper.connection:
            in_memory = wrapper.vendor == "sqlite" and wrapper.is_in_memory_db()
            if not (in_memory or wrapper.in_atomic_block):
                abandon(connection)
                wrapper.connection = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_inherited)
