"""Django's connection: whichever one its alias means in this thread, at the time of the call."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from django import db as django_db
from django.utils.connection import ConnectionProxy

from sqlsim.engines.base import Database
from sqlsim.engines.drivers.choosing import backend
from sqlsim.engines.handles import abandon
from sqlsim.engines.lending import Lent, Loan
from sqlsim.errors import Error

_USED: WeakKeyDictionary[Any, tuple[Any, int]] = WeakKeyDictionary()  # a connection, and a process


def open_django(target: Any) -> Database:
    handle = ByAlias(target)
    wrapper = handle.wrapper()
    return backend(wrapper.vendor, wrapper.Database.__name__, handle)


class ByAlias(Lent):
    def __init__(self, target: Any) -> None:
        super().__init__()
        alias = target.alias
        is_listed = alias in django_db.connections and django_db.connections[alias] is target
        self._alias = alias
        self._unlisted = None if is_listed or isinstance(target, ConnectionProxy) else target

    def wrapper(self) -> Any:
        return self._unlisted or django_db.connections[self._alias]

    @contextmanager
    def _lend(self) -> Iterator[Loan]:
        wrapper = self.wrapper()
        _leave_inherited(wrapper)
        wrapper.validate_no_broken_transaction()
        try:
            wrapper.close_if_health_check_failed()
            in_transaction = not wrapper.get_autocommit()  # which also connects
        except django_db.Error as error:
            raise Error(f"Cannot connect to the database: {error}") from None
        connection = wrapper.connection
        _USED[wrapper] = connection, os.getpid()
        try:
            yield connection, in_transaction
        finally:
            if getattr(connection, "closed", False):
                wrapper.errors_occurred = True  # so that Django replaces it


def _leave_inherited(wrapper: Any) -> None:
    """We may have opened it before a fork, when the application itself had opened none."""
    connection, process = _USED.get(wrapper, (None, os.getpid()))
    if process != os.getpid() and connection is wrapper.connection:
        in_memory = wrapper.vendor == "sqlite" and wrapper.is_in_memory_db()
        if not (in_memory or wrapper.in_atomic_block):
            abandon(connection)
            wrapper.connection = None


def _after_fork() -> None:
    for wrapper in list(_USED):
        _leave_inherited(wrapper)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
