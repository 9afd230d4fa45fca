"""Handles that take a connection for each outermost block, and give it back after it."""

import os
import sys
import threading
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlsim.engines.drivers.driver import Driver
from sqlsim.engines.handles import Handle, PerProcess, closed_error
from sqlsim.errors import Error

Loan = tuple[Any, bool]  # a driver's connection, and whether the caller has a transaction on it
MOST_CONNECTIONS, MOST_RESTING = 15, 5
WAIT_SECONDS = 30


@dataclass(slots=True)
class _Block:
    lender: AbstractContextManager[Loan]
    loan: Loan
    depth: int = 0


def this_caller() -> Hashable:
    """Tasks take turns on one thread, each in a greenlet of its own."""
    greenlet = sys.modules.get("greenlet")
    return os.getpid(), greenlet.getcurrent() if greenlet else threading.get_ident()


class Lent(Handle):
    def __init__(self) -> None:
        self._blocks: dict[Hashable, _Block] = {}

    @abstractmethod
    def _lend(self) -> AbstractContextManager[Loan]: ...

    def __enter__(self) -> Any:
        if self.closed:
            raise closed_error()
        if not (block := self._blocks.get(caller := this_caller())):
            lender = self._lend()
            block = self._blocks[caller] = _Block(lender, lender.__enter__())
        block.depth += 1
        return block.loan[0]

    def __exit__(self, *exception: object) -> None:
        block = self._blocks[caller := this_caller()]
        block.depth -= 1
        if not block.depth:
            del self._blocks[caller]
            block.lender.__exit__(None, None, None)

    def caller_will_commit(self) -> bool:
        return self._blocks[this_caller()].loan[1]


class FromPool(Lent):
    """The application's pool of psycopg or psycopg2 connections."""

    def __init__(self, pool: Any, errors: tuple[type[Exception], ...]) -> None:
        super().__init__()
        self._pool, self._errors, self._process = pool, errors, os.getpid()

    @contextmanager
    def _lend(self) -> Iterator[Loan]:
        if self._process != os.getpid():
            raise Error(
                "This pool was opened before the process forked, and is the parent's."
                " Open it after the fork, or give sqlsim a URL."
            )
        try:
            connection = self._pool.getconn()
        except self._errors as error:
            raise Error(f"Cannot get a connection from the pool: {error}") from None
        try:
            yield connection, False
        finally:
            self._pool.putconn(connection)


@dataclass
class _Connections:
    resting: list[Driver] = field(default_factory=list)
    places: threading.Semaphore = field(
        default_factory=lambda: threading.Semaphore(MOST_CONNECTIONS)
    )

    def close(self) -> None:
        resting, self.resting = self.resting, []
        for driver in resting:
            driver.connection.close()

    __del__ = close


class Dialled(Lent):
    """Connections of our own to a server. A forked child makes its own."""

    def __init__(self, connect: Callable[[], Any], adapter: type[Driver]) -> None:
        super().__init__()
        self._connect, self._adapter = connect, adapter
        self._connections = PerProcess(_Connections)

    @contextmanager
    def _lend(self) -> Iterator[Loan]:
        connections = self._connections.get()
        if not connections.places.acquire(timeout=WAIT_SECONDS):
            raise Error(f"All {MOST_CONNECTIONS} connections are busy. Give sqlsim a larger pool.")
        try:
            driver = self._take(connections.resting)
            try:
                yield driver, False
            finally:
                is_sound = not driver.connection.closed and driver.is_idle
                if is_sound and not self.closed and len(connections.resting) < MOST_RESTING:
                    connections.resting.append(driver)
                else:
                    driver.connection.close()
        finally:
            connections.places.release()

    def _take(self, resting: list[Driver]) -> Driver:
        try:
            driver = resting.pop()
        except IndexError:
            return self._adapter(self._connect())
        driver.redial = self._connect
        return driver

    def close(self) -> None:
        super().close()
        if connections := self._connections.peek():
            connections.close()
