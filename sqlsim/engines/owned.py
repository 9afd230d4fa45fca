"""Connections that sqlsim opened in this process's own memory: to SQLite and DuckDB.

A forked child inherits an engine's record of its file locks and threads, and has neither. It could
not even trust a new connection to the same file. So just before a fork each connection is parked,
in a way that is its engine's own, and both processes take it up again when they next need it.
"""

from __future__ import annotations

import itertools
import os
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from sqlsim.engines.handles import Handle, PerProcess, abandon, closed_error
from sqlsim.errors import Error

FORK_PATIENCE = 2.0  # seconds that a fork waits for other threads' calls to end
IN_USE = (
    "This database was in use when the process forked, so the child cannot use it safely."
    " Fork before starting threads that call sqlsim, or use multiprocessing's spawn method."
)
Connect = Callable[[], Any]
# Files that stayed open across a fork: in which process, and what its children are told.
LEFT_OPEN: dict[str, tuple[int, str]] = {}


class Owned(Handle):
    """One connection, opened when it is needed and used by one thread at a time."""

    parks_late = False  # whether a child can park it, when nothing announced the fork

    def __init__(self, connect: Connect, file: str | None = None) -> None:
        self._connect, self.file = connect, file
        self._connection: Any = None
        self._depth, self._process = 0, os.getpid()
        self._refusal = ""  # why a child may not use it
        self.lock = threading.RLock()
        with _forks.get().gate:
            _HANDLES[next(_numbers)] = self

    def park(self, connection: Any) -> Connect:
        """Make an idle connection safe to fork, and say how to get it back. Or raise the reason."""
        connection.close()
        return self._connect

    def is_outdated(self) -> bool:
        """Whether an idle connection has to give way to a new one."""
        return False

    def take(self, timeout: float = -1) -> Any:
        """Enter, or give None if another thread stays inside for that long."""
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

    __enter__ = take

    def __exit__(self, *exception: object) -> None:
        self._depth -= 1
        self.lock.release()

    def _open(self) -> None:
        if self.closed:
            raise closed_error()
        process, refusal = LEFT_OPEN.get(self.file or "", (self._process, ""))
        if process != self._process:
            raise Error(refusal)
        self._disconnect()
        self._connection = self._connect()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    def close(self) -> None:
        super().close()
        if self._process == os.getpid() and not self._refusal:
            with self.lock:
                self._disconnect()
                self._connect = closed_error  # lets go of a parked connection

    def __del__(self, this_process: Callable[[], int] = os.getpid) -> None:
        if self._process != this_process():
            abandon(vars(self).copy())
        else:
            with suppress(Exception):
                self._disconnect()


class Pool(Handle):
    """Lets threads work at once. Each keeps one connection until its outermost block ends."""

    def __init__(self, members: list[Owned]) -> None:
        self._members = members
        self._thread = _Entered()

    def __enter__(self) -> Any:
        entered, patience = self._thread.members, 0.0
        while True:
            # The first that is free, so that the others open only when they are needed.
            for member in entered[-1:] or self._members:
                if (connection := member.take(patience)) is not None:
                    entered.append(member)
                    return connection
            patience = 0.001

    def __exit__(self, *exception: object) -> None:
        self._thread.members.pop().__exit__()

    def close(self) -> None:
        super().close()
        for member in self._members:
            member.close()


class _Entered(threading.local):
    def __init__(self) -> None:
        self.members: list[Owned] = []


class _Forks:
    """What one process does about its forks."""

    def __init__(self) -> None:
        self.gate = threading.RLock()  # while it is held, no handle is made
        self.one_at_a_time = threading.Lock()
        self.held: list[Owned] = []
        self.refusals: dict[Owned, str] = {}

    def prepare(self) -> None:
        self.one_at_a_time.acquire()
        deadline = time.monotonic() + FORK_PATIENCE
        self._park_all(deadline)  # a call that is waited for may need to make a handle
        self.gate.acquire()
        self._park_all(deadline)

    def _park_all(self, deadline: float) -> None:
        # Oldest first, as a call takes them: a database, and then its copies.
        for handle in _handles():
            if handle in self.refusals or handle._refusal:
                continue
            self.refusals[handle] = IN_USE
            if handle.lock.acquire(timeout=max(0, deadline - time.monotonic())):
                self.held.append(handle)
                self.refusals[handle] = _parked(handle)

    def release(self) -> None:
        for handle in self.held:
            handle.lock.release()
        self.held, self.refusals = [], {}
        with suppress(RuntimeError):  # Ctrl-C can cut the preparation short
            self.gate.release()
        with suppress(RuntimeError):
            self.one_at_a_time.release()

    def adopt(self, refusals: dict[Owned, str] | None = None) -> None:
        """In a child. There are no `refusals` if the server ran none of Python's fork hooks."""
        with self.gate:
            for handle in _handles():
                if handle._process == os.getpid():
                    continue
                refusal = (refusals or {}).get(handle)
                if refusal is None:
                    refusal = handle._refusal or _unprepared(handle)
                if refusal:
                    abandon(handle._connection)
                    handle._connection, handle._refusal = None, refusal
                    if handle.file:
                        LEFT_OPEN[handle.file] = handle._process, refusal
                handle._process = os.getpid()


def _parked(handle: Owned) -> str:
    """Why a child cannot use it, or nothing."""
    if handle._depth:
        return IN_USE
    try:
        if handle._connection is not None:
            handle._connect, handle._connection = handle.park(handle._connection), None
    except Exception as error:
        return str(error)
    return ""


def _unprepared(handle: Owned) -> str:
    if handle._connection is None:
        return ""
    if handle.parks_late:
        return _parked(handle)
    return "This database was opened before the server forked. Open it in each worker instead."


def _handles() -> list[Owned]:
    return [handle for each in _HANDLES.valuerefs() if (handle := each())]


def _after_fork_in_child() -> None:
    parents = _preparing.forks
    _forks.get().adopt(parents.refusals)
    parents.release()


def _before_fork() -> None:
    _preparing.forks = _forks.get()
    _preparing.forks.prepare()


_HANDLES: weakref.WeakValueDictionary[int, Owned] = weakref.WeakValueDictionary()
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
