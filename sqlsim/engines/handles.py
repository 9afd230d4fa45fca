"""Ways to hold a driver's connection for the length of a `with` block. Blocks may nest."""

import ctypes
import os
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from sqlsim.errors import Error

T = TypeVar("T")


class Handle(ABC):
    closed = False

    @abstractmethod
    def __enter__(self) -> Any: ...

    @abstractmethod
    def __exit__(self, *exception: object) -> None: ...

    def caller_will_commit(self) -> bool:
        """Whether the caller has begun a transaction that the driver may not have begun yet."""
        return False

    def close(self) -> None:
        self.closed = True


def closed_error() -> Error:
    return Error("These ratings are closed. Call connect() or load() again.")


class Held(Handle):
    """One connection, used by one thread at a time, and only in the process that it came from."""

    def __init__(self, connection: Any, owned: bool) -> None:
        self._connection, self._owned = connection, owned
        self._process = os.getpid()
        self.lock = threading.RLock()

    def __enter__(self) -> Any:
        if self.closed:
            raise closed_error()
        if self._process != os.getpid():
            raise Error(
                "This connection was opened before the process forked, and is the parent's."
                " Connect after the fork, or give sqlsim a path or a URL."
            )
        self.lock.acquire()
        return self._connection

    def __exit__(self, *exception: object) -> None:
        self.lock.release()

    def close(self) -> None:
        if self._process == os.getpid():
            with self.lock:
                if self._owned and not self.closed:
                    self._connection.close()
        super().close()


class PerProcess(Generic[T]):
    """A value of this process alone. A forked child abandons its parent's, and makes its own."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}
        self._locks: dict[int, threading.Lock] = {}
        _PER_PROCESS[id(self)] = self

    def get(self) -> T:
        process = os.getpid()
        if process not in self._values:
            with self._locks.setdefault(process, threading.Lock()):
                if process not in self._values:
                    self._values[process] = self._make()
        return self._values[process]

    def peek(self) -> T | None:
        """The value if this process has made one: all that there is to close."""
        return self._values.get(os.getpid())

    def _abandon_inherited(self, this_process: Callable[[], int] = os.getpid) -> None:
        for process in self._values.keys() - {this_process()}:
            abandon(self._values.pop(process))

    __del__ = _abandon_inherited  # some servers fork without running Python's hooks


def abandon(value: object) -> None:
    """Never finalise it, even at exit: that would end a parent's session, or await its threads."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))


_PER_PROCESS: weakref.WeakValueDictionary[int, PerProcess[Any]] = weakref.WeakValueDictionary()


def _abandon_all() -> None:
    for each in list(_PER_PROCESS.values()):
        each._abandon_inherited()
        each._locks.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_all)
