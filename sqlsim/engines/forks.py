"""What a forked child has to leave alone, because it is its parent's."""

import ctypes
import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")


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


def _after_fork_in_child() -> None:
    for each in list(_PER_PROCESS.values()):
        each._abandon_inherited()
        each._locks.clear()


_PER_PROCESS: WeakValueDictionary[int, PerProcess[Any]] = WeakValueDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
