"""Ways to hold a driver's connection for the length of a `with` block. Blocks may nest."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

from sqlsim.errors import Error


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
    """One connection, used by one thread at a time."""

    def __init__(self, connection: Any, owned: bool) -> None:
        self._connection, self._owned = connection, owned
        self._lock = threading.RLock()

    def __enter__(self) -> Any:
        if self.closed:
            raise closed_error()
        self._lock.acquire()
        return self._connection

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def close(self) -> None:
        with self._lock:
            if self._owned and not self.closed:
                self._connection.close()
            super().close()


class Opening(Held):
    """A connection of our own, which opens on another thread while the caller goes on."""

    def __init__(self, connect: Callable[[], Any]) -> None:
        pool = ThreadPoolExecutor(1)
        super().__init__(pool.submit(connect), owned=True)
        pool.shutdown(wait=False)

    def __enter__(self) -> Any:
        with self._lock:
            if isinstance(self._connection, Future):
                self._connection = self._connection.result()
        return super().__enter__()

    def close(self) -> None:
        with nullcontext() if self.closed else self:
            super().close()
