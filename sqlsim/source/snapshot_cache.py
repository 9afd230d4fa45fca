"""How long a snapshot lives: for one piece of work, or while the ratings are provably the same."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from sqlsim.engines.base import NotPortable
from sqlsim.engines.connections import this_caller
from sqlsim.engines.forks import PerProcess
from sqlsim.source.dataset import Dataset
from sqlsim.source.schema import Schema

if TYPE_CHECKING:
    from sqlsim.source.snapshot import Snapshot

MOST_CONNECTIONS = 64  # each has versions of its own


class _Kept:
    """A snapshot, with the engine's versions of its table at which it was found to be true."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.holder: Hashable = None
        self.snapshot: Snapshot | None = None
        self.versions: deque[tuple[Schema, Hashable]] = deque(maxlen=MOST_CONNECTIONS)

    def current(self, origin: Dataset) -> Snapshot | None:
        has_more_tables = origin.attributes or origin.schema.evidence
        table = None if has_more_tables else origin.schema.table
        with origin.db.pool:
            version = table and origin.db.version(table)  # first, so that no write is missed
            if (origin.schema, version) not in self.versions:
                fresh = _read(origin)
                if fresh and self.snapshot and fresh.equals(self.snapshot):
                    fresh.close()
                else:
                    self.close()
                    self.snapshot = fresh
                if version:
                    self.versions.append((origin.schema, version))
        return self.snapshot

    def close(self) -> None:
        with self.lock:
            if self.snapshot:
                self.snapshot.close()
            self.snapshot = None
            self.versions.clear()

    __del__ = close


class SnapshotCache(PerProcess[_Kept]):
    """Keeps what was worked out from the ratings, for the next call.

    What a query gives can change with no write: by the role, a setting, the clock or another
    server. So the rows are read again and compared, unless the engine proves a table unchanged.
    """

    def __init__(self) -> None:
        super().__init__(_Kept)

    def close(self) -> None:
        if kept := self.peek():
            kept.close()


@contextmanager
def snapshot_of(origin: Dataset, cache: SnapshotCache | None = None) -> Iterator[Snapshot | None]:
    """None when the rows have to stay where they are. It lasts for the block, or in the cache."""
    from sqlsim.source.snapshot import Snapshot

    with ExitStack() as block:
        if isinstance(origin, Snapshot):
            yield origin
        elif cache and origin.db.copies_out and _held(kept := cache.get(), block):
            yield kept.current(origin)
        else:
            fresh = _read(origin)
            yield fresh and block.enter_context(closing(fresh))


def _held(kept: _Kept, block: ExitStack) -> bool:
    """Threads wait for it. Async tasks share a thread, so waiting would stop them all."""
    block.enter_context(kept.lock)
    if kept.holder not in (None, this_caller()):
        return False
    block.callback(setattr, kept, "holder", kept.holder)
    kept.holder = this_caller()
    return True


def _read(origin: Dataset) -> Snapshot | None:
    from sqlsim.source.snapshot import Snapshot

    try:
        return Snapshot(origin) if origin.db.copies_out else None
    except NotPortable:
        return None
