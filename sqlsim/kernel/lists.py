"""Sparse rows: for each number on one axis, a list of numbers on the other with their values."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sqlsim.kernel.axis import Axis, batches
from sqlsim.kernel.native import AHEAD, compiled
from sqlsim.kernel.threads import together

ENTRY = np.dtype([("number", "u4"), ("value", "f8")])
MOST_SORTERS = 4  # threads in a counting sort: each has a counter for every list


class Lists(NamedTuple):
    """List i is entries[starts[i]:starts[i + 1]]."""

    starts: Any
    entries: Any


def grouped(key: Axis, other: Axis, values: Any, threads: int) -> Lists:
    """Columns as lists by `key`, each in the order of the rows."""
    cuts = np.linspace(0, len(values), min(threads, MOST_SORTERS) + 1).astype(int)
    parts = [slice(start, stop) for start, stop in pairwise(cuts)]
    counts = together(threads, *(partial(key.count_codes, part) for part in parts))
    lists, cursors = _room([each[key.used_codes] for each in counts])

    def scatter(part: slice, by_number: Any) -> None:
        by_code = by_number[key.numbers]
        for keys, others, numbers in batches(key.codes[part], other.codes[part], values[part]):
            _scatter(keys, others, other.numbers, numbers, by_code, lists.entries)

    if len(values):
        together(threads, *(partial(scatter, *each) for each in zip(parts, cursors, strict=True)))
    return lists


def transposed(lists: Lists, first: int, others: int, threads: int) -> Lists:
    """The lists from `first` on, by the other axis. Each new list is in ascending order."""
    shares = np.linspace(lists.starts[first], lists.starts[-1], min(threads, MOST_SORTERS) + 1)
    cuts = [first, *lists.starts.searchsorted(shares[1:]).clip(min=first).tolist()]
    parts = list(pairwise(cuts))
    counts = np.zeros((len(parts), others), np.int64)
    together(threads, *(partial(_count, lists, *p, c) for p, c in zip(parts, counts, strict=True)))
    result, cursors = _room(counts)
    moves = zip(parts, cursors, strict=True)
    together(threads, *(partial(_transpose, lists, *p, c, result.entries) for p, c in moves))
    return result


def _room(counts: Sequence[Any] | Any) -> tuple[Lists, Any]:
    """Empty lists, and where each part of a counting sort starts writing in each of them."""
    starts = np.concatenate([[0], np.sum(counts, axis=0).cumsum()])
    entries = np.zeros(starts[-1] + AHEAD, ENTRY)[: starts[-1]]  # some loops read ahead
    return Lists(starts, entries), starts[:-1] + np.cumsum(counts, axis=0) - counts


@compiled
def _scatter(keys: Any, others: Any, numbers: Any, values: Any, cursors: Any, entries: Any) -> None:
    for row in range(len(keys)):
        key = np.uint64(keys[row])
        place = np.uint64(cursors[key])
        entries[place].number = numbers[np.uint64(others[row])]
        entries[place].value = values[row]
        cursors[key] += 1


@compiled
def _count(lists: Lists, first: int, stop: int, counts: Any) -> None:
    for i in range(lists.starts[first], lists.starts[stop]):
        counts[lists.entries[np.uint64(i)].number] += 1


@compiled
def _transpose(lists: Lists, first: int, stop: int, cursors: Any, result: Any) -> None:
    starts, entries = lists
    for number in range(first, stop):
        for i in range(starts[number], starts[number + 1]):
            place = cursors[entries[i].number]
            result[place].number = number
            result[place].value = entries[i].value
            cursors[entries[i].number] = place + 1
