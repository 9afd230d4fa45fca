"""How long a copy lives: for one piece of work, or while the ratings are provably the same."""

from __future__ import annotations

import threading
import weakref
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from sqlsim.engines.base import NotPortable
from sqlsim.engines.connections import this_caller
from sqlsim.engines.forks import PerProcess
from sqlsim.source.dataset import Dataset
from sqlsim.source.schema import Schema

if TYPE_CHECKING:
    from sqlsim.source.snapshot import Snapshot

MOST_CONNECTIONS = 64  # each has versions of its own


def snapshot_of(
    origin: Dataset, cache: SnapshotCache | None = None
) -> AbstractContextManager[Snapshot | None]:
    """None when the rows have to stay where they are. It lasts for the block, or in the cache."""
    return cache.of(origin) if cache and origin.db.copies_out else _fresh(origin)


@contextmanager
def _fresh(origin: Dataset) -> Iterator[Snapshot | None]:
    """A snapshot serves as its own."""
    from sqlsim.source.snapshot import Snapshot

    if isinstance(origin, Snapshot):
        yield origin
        return
    copy = _copy_of(origin)
    try:
        yield copy
    finally:
        if copy:
            copy.close()


def _copy_of(origin: Dataset) -> Snapshot | None:
    from sqlsim.source.snapshot import Snapshot

    try:
        return Snapshot(origin) if origin.db.copies_out else None
    except NotPortable:
        return None


class _Shelf:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.holder: Hashable = None
        self.copy: Snapshot | None = None
        self.proofs: deque[tuple[Schema, Hashable]] = deque(maxlen=MOST_CONNECTIONS)

    def checked(self, origin: Dataset) -> Snapshot | None:
        table = origin.schema.table
        with origin.db.pool:
            version = table and origin.db.version(table)  # first, so that no write is missed
            if (origin.schema, version) not in self.proofs:
                fresh = _copy_of(origin)
                if fresh and self.copy and fresh.equals(self.copy):
                    fresh.close()
                else:
                    self.replace(fresh)
                if version:
                    self.proofs.append((origin.schema, version))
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
    def of(self, origin: Dataset) -> Iterator[Snapshot | None]:
        shelf = self._shelf.get()
        with shelf.lock:
            # Async tasks share a thread, and so its lock. Waiting here would stop them all.
            if shelf.holder not in (None, this_caller()):
                with _fresh(origin) as copy:
                    yield copy
                return
            earlier, shelf.holder = shelf.holder, this_caller()
            try:
                yield shelf.checked(origin)
            finally:
                shelf.holder = earlier

    def close(self) -> None:
        _empty(self._shelf)


def _empty(shelves: PerProcess[_Shelf]) -> None:
    if shelf := shelves.peek():
        with shelf.lock:
            shelf.replace(None)
