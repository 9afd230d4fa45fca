"""How long a copy lives: for one piece of work, or while the ratings are provably the same."""

from __future__ import annotations

import threading
import weakref
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sqlsim.engines.base import NotPortable
from sqlsim.engines.connections import this_caller
from sqlsim.engines.forks import PerProcess
from sqlsim.source.dataset import Dataset
from sqlsim.source.schema import Schema

if TYPE_CHECKING:
    from sqlsim.source.snapshot import Snapshot

MOST_CONNECTIONS = 64  # each has versions of its own


@contextmanager
def copied(here: Dataset) -> Iterator[Snapshot | None]:
    """None when the rows have to stay where they are. A copy serves as its own."""
    from sqlsim.source.snapshot import Snapshot

    if isinstance(here, Snapshot):
        yield here
        return
    copy = _copy_of(here)
    try:
        yield copy
    finally:
        if copy:
            copy.close()


def _copy_of(here: Dataset) -> Snapshot | None:
    from sqlsim.source.snapshot import Snapshot

    try:
        return Snapshot(here) if here.db.copies_out else None
    except NotPortable:
        return None


class _Shelf:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.holder: Hashable = None
        self.copy: Snapshot | None = None
        self.proofs: deque[tuple[Schema, Hashable]] = deque(maxlen=MOST_CONNECTIONS)

    def checked(self, here: Dataset) -> Snapshot | None:
        table = here.schema.table
        with here.db.pool:
            version = table and here.db.version(table)  # first, so that no write is missed
            if (here.schema, version) not in self.proofs:
                fresh = _copy_of(here)
                if fresh and self.copy and fresh.equals(self.copy):
                    fresh.close()
                else:
                    self.replace(fresh)
                if version:
                    self.proofs.append((here.schema, version))
        return self.copy

    def replace(self, copy: Snapshot | None) -> None:
        if self.copy:
            self.copy.close()
        self.copy = copy
        self.proofs.clear()


class SnapshotCache:
    """Keeps what was worked out from the ratings, for the next call.

    What a query gives can change with no write: by the role, a setting, the clock or another
    server. So the rows are read again and compared, unless the engine proves a table unchanged.
    """

    def __init__(self) -> None:
        self._shelf = PerProcess(_Shelf)
        weakref.finalize(self, _empty, self._shelf).atexit = False

    @contextmanager
    def of(self, here: Dataset) -> Iterator[Snapshot | None]:
        shelf = self._shelf.get()
        with shelf.lock:
            # Async tasks share a thread, and so its lock. Waiting here would stop them all.
            if shelf.holder not in (None, this_caller()):
                with copied(here) as copy:
                    yield copy
                return
            earlier, shelf.holder = shelf.holder, this_caller()
            try:
                yield shelf.checked(here)
            finally:
                shelf.holder = earlier

    def close(self) -> None:
        _empty(self._shelf)


def _empty(shelves: PerProcess[_Shelf]) -> None:
    if shelf := shelves.peek():
        with shelf.lock:
            shelf.replace(None)
