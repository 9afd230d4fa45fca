"""What a forked child may keep of its parent's, and what it has to leave alone.

A child inherits SQLite's and DuckDB's record of their file locks and threads, and has neither. It
could not even trust a new connection to the same file. So just before a fork each such connection
is parked, in a way that is its engine's own, and both processes take it up again when they need it.
"""

from __future__ import annotations

import ctypes
import itertools
import os
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, Generic, TypeVar

from sqlsim.errors import Error

FORK_PATIENCE = 2.0  # seconds that a fork waits for other threads' calls to end
CLOSED = "These ratings are closed. Call connect() or load() again."
IN_USE = (
    "This database was in use when the process forked, so the child cannot use it safely."
    " Fork before starting threads that call sqlsim, or use multiprocessing's spawn method."
)
# Files that stayed open across a fork: in which process, and what its children are told.
LEFT_OPEN: dict[str, tuple[int, str]] = {}
Connect = Callable[[], Any]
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


class Slot:
    """The place of one connection to SQLite or DuckDB, which is opened when it is needed."""

    parks_late = False  # whether a child can park it, when nothing announced the fork

    def __init__(self, connect: Connect, file: str | None = None) -> None:
        self._connect, self.file = connect, file
        self._connection: Any = None
        self._depth, self._process = 0, os.getpid()
        self._refusal = ""  # why it may not be used
        self.lock = threading.RLock()
        with _forks.get().gate:
            _SLOTS[next(_numbers)] = self

    def park(self, connection: Any) -> Connect:
        """Make an idle connection safe to fork, and say how to get it back. Or raise the reason."""
        connection.close()
        return self._connect

    def is_outdated(self) -> bool:
        """Whether an idle connection has to give way to a new one."""
        return False

    def acquire(self, timeout: float) -> Any:
        """The connection, or None if another thread keeps it for that long."""
        if self._process != os.getpid():
            _forks.get().adopt()
        if self._refusal:
            raise Error(self._refusal)
        if not self.lock.acquire(True, timeout):
            return None
        try:
            if self._connection is None or (not self._depth and self.is_outdated()):
                self._open()
        except BaseException:
            self.lock.release()
            raise
        self._depth += 1
        return self._connection

    def release(self) -> None:
        self._depth -= 1
        self.lock.release()

    def _open(self) -> None:
        process, refusal = LEFT_OPEN.get(self.file or "", (self._process, ""))
        if self._refusal or process != self._process:
            raise Error(self._refusal or refusal)
        self._disconnect()
        self._connection = self._connect()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    def close(self) -> None:
        if self._process == os.getpid() and not self._refusal:
            with self.lock:
                self._disconnect()
                self._refusal, self._connect = CLOSED, object  # lets go of a parked connection

    def __del__(self, this_process: Callable[[], int] = os.getpid) -> None:
        if self._process != this_process():
            abandon(vars(self).copy())
        else:
            with suppress(Exception):
                self._disconnect()


class _Forks:
    """What one process does about its forks."""

    def __init__(self) -> None:
        self.gate = threading.RLock()  # while it is held, no slot is made
        self.one_at_a_time = threading.Lock()
        self.held: list[Slot] = []
        self.refusals: dict[Slot, str] = {}

    def prepare(self) -> None:
        self.one_at_a_time.acquire()
        deadline = time.monotonic() + FORK_PATIENCE
        self._park_all(deadline)  # a call that is waited for may need to make a slot
        self.gate.acquire()
        self._park_all(deadline)

    def _park_all(self, deadline: float) -> None:
        # Oldest first, as a call takes them: a database, and then its copies.
        for slot in _slots():
            if slot in self.refusals or slot._refusal:
                continue
            self.refusals[slot] = IN_USE
            if slot.lock.acquire(timeout=max(0, deadline - time.monotonic())):
                self.held.append(slot)
                self.refusals[slot] = _parked(slot)

    def release(self) -> None:
        for slot in self.held:
            slot.lock.release()
        self.held, self.refusals = [], {}
        with suppress(RuntimeError):  # Ctrl-C can cut the preparation short
            self.gate.release()
        with suppress(RuntimeError):
            self.one_at_a_time.release()

    def adopt(self, refusals: dict[Slot, str] | None = None) -> None:
        """In a child. There are no `refusals` if the server ran none of Python's fork hooks."""
        with self.gate:
            for slot in _slots():
                if slot._process == os.getpid():
                    continue
                refusal = (refusals or {}).get(slot)
                if refusal is None:
                    refusal = slot._refusal or _unprepared(slot)
                if refusal:
                    abandon(slot._connection)
                    slot._connection, slot._refusal = None, refusal
                    if slot.file and refusal != CLOSED:
                        LEFT_OPEN[slot.file] = slot._process, refusal
                slot._process = os.getpid()


def _parked(slot: Slot) -> str:
    """Why a child cannot use it, or nothing."""
    if slot._depth:
        return IN_USE
    try:
        if slot._connection is not None:
            slot._connect, slot._connection = slot.park(slot._connection), None
    except Exception as error:
        return str(error)
    return ""


def _unprepared(slot: Slot) -> str:
    if slot._connection is None:
        return ""
    if slot.parks_late:
        return _parked(slot)
    return "This database was opened before the server forked. Open it in each worker instead."


def _slots() -> list[Slot]:
    return [slot for each in _SLOTS.valuerefs() if (slot := each())]


def _after_fork_in_child() -> None:
    for each in list(_PER_PROCESS.values()):
        each._abandon_inherited()
        each._locks.clear()
    parents = _preparing.forks
    _forks.get().adopt(parents.refusals)
    parents.release()


def _before_fork() -> None:
    _preparing.forks = _forks.get()
    _preparing.forks.prepare()


_PER_PROCESS: weakref.WeakValueDictionary[int, PerProcess[Any]] = weakref.WeakValueDictionary()
_SLOTS: weakref.WeakValueDictionary[int, Slot] = weakref.WeakValueDictionary()
_numbers = itertools.count()
_forks = PerProcess(_Forks)
_preparing = threading.local()
if hasattr(os, "register_at_fork"):
    # The last hook to be registered runs first. Ours waits for calls that may still need a thread
    # pool, so it has to run before the hook that locks those.
    import_module("concurrent.futures.thread")
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _forks.get().release(),
        after_in_child=_after_fork_in_child,
    )
