"""Ways to hold a driver's connection for the length of a `with` block. Blocks may nest."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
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
        self.lock = threading.RLock()

    def __enter__(self) -> Any:
        if self.closed:
            raise closed_error()
        self.lock.acquire()
        return self._connection

    def __exit__(self, *exception: object) -> None:
        self.lock.release()

    def close(self) -> None:
        with self.lock:
            if self._owned and not self.closed:
                self._connection.close()
            super().close()


class Opening(Held):
    """A connection of our own. It opens when first used or, if `early`, on another thread now."""

    def __init__(self, connect: Callable[[], Any], early: bool) -> None:
        super().__init__(None, owned=False)
        self._connect = connect
        if early:
            threading.Thread(target=self._open_early).start()

    def _open_early(self) -> None:
        with suppress(Exception), self:  # a failure happens again for whoever needs the connection
            pass

    def __enter__(self) -> Any:
        with self.lock:
            if not (self._owned or self.closed):
                self._connection, self._owned = self._connect(), True
        return super().__enter__()
