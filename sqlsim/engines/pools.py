"""The connections that sqlsim opens itself, and what becomes of them at a fork.

A child inherits SQLite's and DuckDB's record of their file locks and threads, and has neither. It
could not even trust a new connection to the same file. So just before a fork each such connection
is parked, in a way that is its engine's own, and both processes take it up again when they need it.
"""

import itertools
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from importlib import import_module
from typing import Any
from weakref import WeakValueDictionary

from sqlsim.engines.connections import CLOSED, Pool
from sqlsim.engines.forks import PerProcess, abandon
from sqlsim.errors import Error

FORK_PATIENCE = 2.0  # seconds that a fork waits for other threads' calls to end
MOST_CONNECTIONS, MOST_RESTING = 15, 5  # to a server
IN_USE = (
    "This database was in use when the process forked, so the child cannot use it safely."
    " Fork before starting threads that call sqlsim, or use multiprocessing's spawn method."
)
UNANNOUNCED = "This database was opened before the server forked. Open it in each worker instead."
# Files that stayed open across a fork: in which process, and what its children are told.
LEFT_OPEN: dict[str, tuple[int, str]] = {}
Connect = Callable[[], Any]


class OwnPool(Pool):
    """Opens up to `size` connections, as threads need them. Further threads wait their turn."""

    parks_late = False  # whether a child can park them, when nothing announced the fork

    def __init__(self, connect: Connect, size: int = 1, file: str = "") -> None:
        super().__init__()
        self._connect, self._size, self.file = connect, size, file
        self._refusal = ""  # why it may not be used
        self._bequest: str | None = None  # during a fork, what will be the child's refusal
        self._begin()
        with _forks.get().gate:
            _POOLS[next(_numbers)] = self

    def _begin(self) -> None:
        self._idle: list[Any] = []
        self._entrance = threading.Lock()  # so that a busy thread cannot jump the queue
        self._tickets: queue.SimpleQueue[None] = queue.SimpleQueue()
        for _ in range(self._size):
            self._tickets.put(None)
        self._process = os.getpid()

    def is_outdated(self, connection: Any) -> bool:
        """Whether an idle connection has to give way to a new one."""
        return False

    def keeps(self, connection: Any) -> bool:
        """Whether a connection that comes back is fit to lend again."""
        return True

    def park(self, connection: Any) -> Connect:
        """Make an idle connection safe to fork, and say how to get it back. Or raise the reason."""
        connection.close()
        return self._connect

    @contextmanager
    def checkout(self) -> Iterator[Any]:
        if self._process != os.getpid():
            _forks.get()  # which adopts it
        with self._entrance:
            self._tickets.get()
        connection = None
        try:
            connection = self._take()
            yield connection
        finally:
            if connection is not None:
                self._idle.append(connection) if self.keeps(connection) else connection.close()
            self._tickets.put(None)
            if self.closed:
                self.close()

    def _take(self) -> Any:
        with suppress(IndexError):  # none is idle
            while self.is_outdated(connection := self._idle.pop()):
                connection.close()
            return connection
        process, refusal = LEFT_OPEN.get(self.file, (self._process, ""))
        if self._refusal or process != self._process:
            raise Error(self._refusal or refusal)
        return self._connect()

    def close(self) -> None:
        """One that is lent is closed when it comes back."""
        super().close()
        if self._process == os.getpid():
            self._connect = _closed  # which lets go of a parked connection
            with suppress(IndexError):
                while True:
                    self._idle.pop().close()

    def __del__(self, this_process: Callable[[], int] = os.getpid) -> None:
        with suppress(Exception):
            self.close() if self._process == this_process() else abandon(vars(self).copy())

    def hold(self, fork: ExitStack, deadline: float) -> None:
        """Lend nothing until the fork is over, and park what there is."""
        if self._bequest is not None:
            return
        self._bequest = IN_USE
        fork.callback(setattr, self, "_bequest", None)
        if self._entrance.acquire(timeout=max(0, deadline - time.monotonic())):
            fork.callback(self._entrance.release)
            with suppress(queue.Empty):
                for _ in range(self._size):
                    self._tickets.get(timeout=max(0, deadline - time.monotonic()))
                    fork.callback(self._tickets.put, None)
                self._bequest = self._park_all()

    def _park_all(self) -> str:
        """Why a child cannot use it, or nothing."""
        try:
            while self._idle:
                self._connect = self.park(self._idle[-1])
                self._idle.pop()
        except Exception as error:
            return str(error)
        return ""

    def adopt(self) -> None:
        """In a child. Nothing was held if the server ran none of Python's fork hooks."""
        if self._bequest is None and self._tickets.qsize() < self._size:
            self._bequest = IN_USE
        elif self._bequest is None:
            self._bequest = UNANNOUNCED if self._idle and not self.parks_late else self._park_all()
        if self._bequest and self.file:
            LEFT_OPEN[self.file] = self._process, self._bequest
        abandon(vars(self).copy())
        self._refusal, self._bequest = self._refusal or self._bequest, None
        self._begin()


class ServerPool(OwnPool):
    """A fork does not wait for these: the child leaves them all, and makes its own."""

    def __init__(self, connect: Connect) -> None:
        super().__init__(connect, MOST_CONNECTIONS)

    def keeps(self, connection: Any) -> bool:
        connection.has_rested = True
        return connection.is_idle and len(self._idle) < MOST_RESTING

    def hold(self, fork: ExitStack, deadline: float) -> None:
        pass

    def adopt(self) -> None:
        self._bequest = ""
        super().adopt()


def _closed() -> None:
    raise Error(CLOSED)


class _Forks:
    """What one process does about its forks. It starts by adopting its parent's pools."""

    def __init__(self) -> None:
        self.gate = threading.RLock()  # while it is held, no pool is made
        self.one_at_a_time = threading.Lock()
        self.under_way = ExitStack()
        for pool in _pools():
            pool.adopt()

    def prepare(self) -> None:
        self.under_way.enter_context(self.one_at_a_time)
        deadline = time.monotonic() + FORK_PATIENCE
        # Twice, since a call that is waited for may need to make a pool.
        for gate in (nullcontext(), self.gate):
            self.under_way.enter_context(gate)
            for pool in _pools():
                pool.hold(self.under_way, deadline)


def _pools() -> list[OwnPool]:
    """Oldest first, as a call takes them: a database, and then its snapshots."""
    return [pool for each in _POOLS.valuerefs() if (pool := each())]


_POOLS: WeakValueDictionary[int, OwnPool] = WeakValueDictionary()
_numbers = itertools.count()
_forks = PerProcess(_Forks)
if hasattr(os, "register_at_fork"):
    # The last hook to be registered runs first. Ours waits for calls that may still need a thread
    # pool, so it has to run before the hook that locks those.
    import_module("concurrent.futures.thread")
    os.register_at_fork(
        before=lambda: _forks.get().prepare(),
        after_in_parent=lambda: _forks.get().under_way.pop_all().close(),
        after_in_child=_forks.get,
    )
