"""Work in short tasks on threads, so that the caller's thread stays free for Ctrl-C."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")
Progress = Callable[[float], object]  # is told each share of the work as it is done

LONGEST, SHORTEST = 2e7, 1e5  # a task's cost, in joined rows: about a nanosecond each


class Task(NamedTuple):
    work: Callable[[], Any]
    cost: float = 1


class PerThread(Generic[T]):
    """One object for each thread, made when it first asks."""

    def __init__(self, make: Callable[[], T]) -> None:
        self.make = make
        self.made: dict[int, T] = {}

    def mine(self) -> T:
        thread = threading.get_ident()
        if thread not in self.made:
            self.made[thread] = self.make()
        return self.made[thread]


def sliced(work: Callable[[Any], Any], entities: Any, costs: Any) -> Iterator[Task]:
    """Tasks that between them call `work` on all `entities`, in runs."""
    length = np.clip(costs.sum() / 16, SHORTEST, LONGEST)
    cuts = np.flatnonzero(np.diff(costs.cumsum() // length)) + 1
    for part, cost in zip(np.split(entities, cuts), np.split(costs, cuts), strict=True):
        yield Task(partial(work, part), cost.sum() + 1)


def run(threads: int, tasks: Sequence[Task], progress: Progress | None = None) -> list[Any]:
    """Each task's result. An error or an interrupt abandons the tasks that have not started."""
    total = sum(task.cost for task in tasks)
    pool = ThreadPoolExecutor(threads, "sqlsim")
    try:
        futures = [pool.submit(task.work) for task in tasks]
        for future, task in zip(futures, tasks, strict=True):
            future.result()
            if progress:
                progress(float(task.cost / total))
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)


def together(threads: int, *works: Callable[[], Any]) -> list[Any]:
    return run(threads, [Task(work) for work in works])
