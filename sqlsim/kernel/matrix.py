"""Ratings with their ids numbered, and listed by entity or by rater."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sqlsim.kernel.axis import Axis
from sqlsim.kernel.native import at, compiled, prefetch
from sqlsim.kernel.threads import together

ENTRY = np.dtype([("number", "u4"), ("value", "f8")])  # the number is on the other axis
BATCH = 2**20
AHEAD = 16  # entries between asking for memory and using it
LARGEST_HALF = 128


class Repeats(Exception):
    """An (entity, rater) pair occurs twice. Merge the repeats, and search again."""


class Lists(NamedTuple):
    """List i is entries[starts[i]:starts[i + 1]]."""

    starts: Any
    entries: Any


class Matrix:
    """Three chunked Arrow columns without NULLs. Values are finite doubles, or None for all 1."""

    def __init__(self, ids: Any, raters: Any, values: Any = None, threads: int = 1) -> None:
        self.entities: Axis
        self.raters: Axis
        self.entities, self.raters = together(threads, lambda: Axis(ids), lambda: Axis(raters))
        self.values, self.size, self.threads = values, len(ids), threads

    @cached_property
    def joined_rows(self) -> float:
        """The size of the self-join."""
        return float(np.square(self.raters.counts, dtype=float).sum())

    @property
    def affinity(self) -> float:
        """The chance that two ratings have the same rater."""
        return self.joined_rows / max(1, self.size) ** 2

    @cached_property
    def largest_half(self) -> float:
        """The largest magnitude when all values are small halves, which sum exactly; else inf."""
        chunks = () if self.values is None else self.values.chunks
        largest = max((_largest_half(chunk.to_numpy()) for chunk in chunks), default=1.0)
        return largest if largest <= LARGEST_HALF else np.inf

    def by_entity(self, only: Any = slice(None)) -> Lists:
        """The ratings of the entities numbered in `only`. The other lists are empty."""
        counts = np.zeros_like(self.entities.counts)
        counts[only] = self.entities.counts[only]
        return self._grouped(self.entities, self.raters, counts)

    @cached_property
    def by_rater(self) -> Lists:
        lists = self._grouped(self.raters, self.entities, self.raters.counts)
        return distinct(lists, len(self.entities))

    def _grouped(self, key: Axis, other: Axis, counts: Any) -> Lists:
        """A counting sort, which reads the columns where they lie."""
        lists, cursors = _empty(counts), np.full(len(key.numbers), -1)
        cursors[key.used_codes] = np.where(counts > 0, lists.starts[:-1], -1)
        given = {} if self.values is None else {"value": self.values}
        for batch in pa.table({"key": key.codes, "other": other.codes, **given}).to_batches(BATCH):
            values = batch["value"] if given else pa.repeat(1.0, len(batch))
            keys, others = batch["key"].to_numpy(), batch["other"].to_numpy()
            _scatter(keys, others, other.numbers, values.to_numpy(), cursors, lists.entries)
        return lists


def transposed(lists: Lists, first: int, others: int) -> Lists:
    """The lists from `first` on, by the other axis. Each new list is in ascending order."""
    counts = np.zeros(others, np.int64)
    _count(lists.entries[lists.starts[first] :], counts)
    result = _empty(counts)
    _transpose(lists, first, result.starts[:-1].copy(), result.entries)
    return result


def distinct(lists: Lists, others: int) -> Lists:
    """The same lists, once it is certain that none names a number twice."""
    if _has_repeats(lists, np.full(others, -1, np.int32)):
        raise Repeats
    return lists


def _empty(counts: Any) -> Lists:
    """With spare entries past the end, for loops that read ahead."""
    starts = np.concatenate([[0], counts.cumsum()])
    return Lists(starts, np.zeros(starts[-1] + AHEAD, ENTRY)[: starts[-1]])


@compiled
def _largest_half(values: Any) -> float:
    largest = 0.0
    for value in values:
        if 2 * value != np.floor(2 * value):
            return np.inf
        if abs(value) > largest:
            largest = abs(value)
    return largest


@compiled
def _scatter(keys: Any, others: Any, numbers: Any, values: Any, cursors: Any, entries: Any) -> None:
    for row in range(len(keys)):
        prefetch(at(entries, cursors[np.uint64(keys[min(row + AHEAD, len(keys) - 1)])]))
        key = np.uint64(keys[row])
        place = cursors[key]
        if place >= 0:
            entries[place].number = numbers[np.uint64(others[row])]
            entries[place].value = values[row]
            cursors[key] = place + 1


@compiled
def _count(entries: Any, counts: Any) -> None:
    for i in range(len(entries)):
        counts[entries[i].number] += 1


@compiled
def _transpose(lists: Lists, first: int, cursors: Any, result: Any) -> None:
    starts, entries = lists
    for number in range(first, len(starts) - 1):
        for i in range(starts[number], starts[number + 1]):
            prefetch(at(result, cursors[entries[min(i + AHEAD, len(entries) - 1)].number]))
            place = cursors[entries[i].number]
            result[place].number = number
            result[place].value = entries[i].value
            cursors[entries[i].number] = place + 1


@compiled
def _has_repeats(lists: Lists, last_seen_in: Any) -> bool:
    starts, entries = lists
    for number in range(len(starts) - 1):
        for i in range(starts[number], starts[number + 1]):
            other = entries[np.uint64(i)].number
            if last_seen_in[other] == number:
                return True
            last_seen_in[other] = number
    return False
