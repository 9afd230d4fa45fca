"""Ratings with their ids numbered, listed by entity, and what a formula may ask about them."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from sqlsim.kernel.axis import Axis, batches
from sqlsim.kernel.lists import AHEAD, Lists, grouped, transposed
from sqlsim.kernel.native import at, compiled, prefetch
from sqlsim.kernel.threads import PerThread, run, sliced, together

LARGEST_HALF = 128  # as in the macro `exact`


class Repeats(Exception):
    """An (entity, rater) pair occurs twice."""


class Matrix:
    """Three chunked Arrow columns without NULLs. The ratings are finite doubles.

    Entries start as the ratings, and may be turned into values before anything else reads them.
    """

    def __init__(self, ids: Any, raters: Any, ratings: Any, threads: int) -> None:
        self.entities: Axis
        self.raters: Axis
        self.entities, self.raters = together(threads, partial(Axis, ids), partial(Axis, raters))
        self.ratings, self.size, self.threads = ratings, len(ids), threads
        self.by_entity = grouped(self.entities, self.raters, ratings, threads)
        self._summaries: dict[Axis, Any] = {}
        seen = PerThread(partial(np.full, len(self.raters), -1, np.int32))
        if any(self._each(lambda lists, some: _has_repeats(lists, some, seen.mine()))):
            raise Repeats

    @cached_property
    def by_rater(self) -> Lists:
        return transposed(self.by_entity, 0, len(self.raters), self.threads)

    @cached_property
    def joined_rows(self) -> float:
        """The size of the self-join."""
        return float(np.square(self.raters.counts, dtype=float).sum())

    @property
    def affinity(self) -> float:
        """The chance that two ratings have the same rater."""
        return self.joined_rows / max(1, self.size) ** 2

    @property
    def reach(self) -> Any:
        """Each entity's rows in the self-join, roughly."""
        return self.entities.counts * (self.size * self.affinity)

    @cached_property
    def largest_half(self) -> float:
        """The largest magnitude when all values are small halves, which sum exactly; else inf."""
        largest: float = max(self._each(_largest_half))
        return largest if largest <= LARGEST_HALF else np.inf

    def statistic(self, axis: Axis, name: str) -> Any:
        """What the statistics and norms stages give for each id of an axis, or for all of them."""
        if name in ("entities", "raters"):
            return len(self.entities if name == "entities" else self.raters)
        if name == "count":
            return axis.counts
        if name == "squares":
            squares = np.empty(len(self.entities))
            self._each(partial(_squares, squares))
            return squares
        count, (total, lowest, highest) = axis.counts, self._summary(axis)
        if name.startswith("global_"):
            count, total, lowest, highest = self.size, total.sum(), lowest.min(), highest.max()
        total = np.where(lowest == highest, lowest * count, total)
        noise = 1e-14 * count * np.maximum(highest, -lowest)
        found = {"count": count, "total": total, "mean": total / count, "noise": noise}
        return found[name.removeprefix("global_")]

    def forget_columns(self) -> None:
        """Let go of the Arrow columns. Only statistics of the ratings need them."""
        del self.ratings, self.entities.codes, self.raters.codes

    def fingerprints(self, rater_hashes: Any) -> Any:
        """For each entity, a hash of its raters and values that ignores their order."""
        hashes = np.empty(len(self.entities), np.uint64)
        self._each(partial(_hash, rater_hashes, hashes))
        return hashes

    def _summary(self, axis: Axis) -> Any:
        """The total, lowest and highest rating. Sums go in row order, so that they repeat."""
        if axis not in self._summaries:
            summary = np.empty((len(axis.numbers), 3))
            summary[:] = 0, np.inf, -np.inf
            for codes, ratings in batches(axis.codes, self.ratings):
                _summarise(codes, ratings, summary)
            self._summaries[axis] = summary[axis.used_codes].T
        return self._summaries[axis]

    def _each(self, work: Callable[[Lists, Any], Any]) -> list[Any]:
        """The results of `work` on the lists, for one run of entities after another."""
        numbers, counts = np.arange(len(self.entities)), self.entities.counts
        return run(self.threads, list(sliced(partial(work, self.by_entity), numbers, counts)))


@compiled
def _has_repeats(lists: Lists, entities: Any, last_seen_in: Any) -> bool:
    for entity in entities:
        for entry in lists.entries[lists.starts[entity] : lists.starts[entity + 1]]:
            if last_seen_in[entry.number] == entity:
                return True
            last_seen_in[entry.number] = entity
    return False


@compiled
def _largest_half(lists: Lists, entities: Any) -> float:
    largest = 0.0
    for entity in entities:
        for entry in lists.entries[lists.starts[entity] : lists.starts[entity + 1]]:
            if 2 * entry.value != np.floor(2 * entry.value):
                return np.inf
            if abs(entry.value) > largest:
                largest = abs(entry.value)
    return largest


@compiled
def _squares(squares: Any, lists: Lists, entities: Any) -> None:
    for entity in entities:
        total = 0.0
        for entry in lists.entries[lists.starts[entity] : lists.starts[entity + 1]]:
            total += entry.value * entry.value
        squares[entity] = total


@compiled
def _hash(rater_hashes: Any, hashes: Any, lists: Lists, entities: Any) -> None:
    for entity in entities:
        total = np.uint64(0)
        for entry in lists.entries[lists.starts[entity] : lists.starts[entity + 1]]:
            mixed = rater_hashes[entry.number] ^ np.float64(entry.value).view(np.uint64)
            for _ in range(2):
                mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
            total += mixed ^ mixed >> np.uint64(32)
        hashes[entity] = total


@compiled
def _summarise(codes: Any, ratings: Any, summary: Any) -> None:
    for row, rating in enumerate(ratings):
        code = np.uint64(codes[row])
        prefetch(at(summary, codes[min(row + AHEAD, len(codes) - 1)]))
        summary[code, 0] += rating
        summary[code, 1] = np.fmin(summary[code, 1], rating)
        summary[code, 2] = np.fmax(summary[code, 2], rating)
