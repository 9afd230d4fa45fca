"""The best k candidates of each entity.

A list takes candidates unsorted until it is full. It then drops most of those outside its best k
and raises the entity's floor, below which no score is offered again. Counting, which vectorizes,
stands in for a heap's unpredictable branches.
"""

from typing import Any, NamedTuple

import numpy as np

from sqlsim.kernel.native import at, call, helper

LAST_PLACE = 2**32 - 1
LARGEST = 2**63 - 1
MARGIN = 1e-10  # relative: how far below the kth score a floor is tried
FEW = 250  # candidates, up to which counting is the quickest way to sort


class Shortlists(NamedTuple):
    """A row for each list. A tie is the overlap and then the id, such that larger is better."""

    scores: Any
    ties: Any
    sizes: Any
    bar_scores: Any  # of the kth, when ties last made the list be sorted
    bar_ties: Any


class Sorter(NamedTuple):
    """One thread's room to order a list in."""

    k: int
    sort_keys: int  # the routine
    keys: Any
    scores: Any
    ties: Any
    order: Any
    spare: Any


def size_of(k: int) -> int:
    """The bytes of one list."""
    return 16 * _capacity(k)


def _capacity(k: int) -> int:
    return 2 * k + 12


def new_shortlists(lists: int, k: int) -> Shortlists:
    shape = (lists, _capacity(k))
    sizes, bar_ties = np.zeros((2, lists), np.int64)
    return Shortlists(np.empty(shape), np.empty(shape, np.int64), sizes, np.zeros(lists), bar_ties)


def new_sorter(k: int, sort_keys: int) -> Sorter:
    kinds = ("f8", "f8", "i8", "u8", "i8")
    return Sorter(k, sort_keys, *(np.empty(_capacity(k), kind) for kind in kinds))


@helper
def tie_of(overlap: float, place: int) -> Any:
    return (np.int64(overlap) << 32) + (LAST_PLACE - place)


@helper
def place_of(tie: int) -> int:
    return LAST_PLACE - (tie & LAST_PLACE)


@helper
def clear(lists: Shortlists, row: int) -> None:
    lists.sizes[row] = lists.bar_ties[row] = 0


@helper
def append(lists: Shortlists, row: int, score: float, tie: int) -> bool:
    """Add a candidate. When this returns True the list is full, and must be pruned."""
    if score <= lists.bar_scores[row] and tie < lists.bar_ties[row]:
        return False  # a floor lets every tied score through
    size = lists.sizes[row]
    lists.scores[row, size], lists.ties[row, size] = score, tie
    lists.sizes[row] = size + 1
    return bool(size + 1 == lists.scores.shape[1])


@helper
def prune(lists: Shortlists, row: int, sorter: Sorter) -> float:
    """Make room in a list. Returns a floor."""
    scores, ties = lists.scores[row], lists.ties[row]
    floor, kept = floor_of(scores, lists.sizes[row], sorter), np.uint64(0)
    for i in range(lists.sizes[row]):
        score = scores[i]
        scores[kept], ties[kept] = score, ties[i]
        kept += np.uint64(score >= floor)
    lists.sizes[row] = kept
    if 4 * lists.sizes[row] > 3 * len(scores):  # many scores are tied
        sort(lists, row, sorter)
        lists.bar_scores[row], lists.bar_ties[row] = scores[sorter.k - 1], ties[sorter.k - 1]
    return floor


@helper
def pick(scores: Any, size: int, sorter: Sorter, picked: Any) -> int:
    """Note where the best k scores are, with few others, and count them."""
    floor, count = floor_of(scores, size, sorter), np.uint64(0)
    for i in range(size):
        picked[count] = i
        count += np.uint64(scores[i] >= floor)
    return int(count)


@helper
def floor_of(scores: Any, size: int, sorter: Sorter) -> float:
    """A score that the best k all reach, and few others. NaNs are ignored."""
    k, low, high = sorter.k, -np.inf, np.inf
    for attempt in range(size if size > k + k // 8 else 0):
        trial = scores[((attempt * 2654435769) & 0xFFFFFFFF) * size >> 32]  # in scattered order
        if low < trial < high:
            reached = 0
            for i in range(size):
                reached += scores[i] >= trial
            if reached < k:
                high = trial
                continue
            low = trial
            if reached <= k + k // 4:
                break
    # Slightly lower scores may tie with these, so the floor's sort key has to be really lower.
    sorter.scores[0], sorter.scores[1] = low - MARGIN * max(1.0, abs(low)), low
    call(sorter.sort_keys, (at(sorter.scores, 0), at(sorter.keys, 0), 2))
    return float(sorter.scores[0]) if sorter.keys[0] < sorter.keys[1] else -np.inf


@helper
def sort(lists: Shortlists, row: int, sorter: Sorter) -> None:
    """Leave the best k, in order."""
    size = lists.sizes[row]
    for i in range(size):
        sorter.scores[i], sorter.ties[i] = lists.scores[row, i], lists.ties[row, i]
    call(sorter.sort_keys, (at(sorter.scores, 0), at(sorter.keys, 0), size))
    if size <= FEW:
        _order_by_counting(sorter.keys, sorter.ties, size, sorter.order, sorter.spare)
    else:
        _order_by_merging(sorter.keys, sorter.ties, size, sorter.order, sorter.spare)
    lists.sizes[row] = min(size, sorter.k)
    for i in range(lists.sizes[row]):
        lists.scores[row, i] = sorter.scores[sorter.order[i]]
        lists.ties[row, i] = sorter.ties[sorter.order[i]]


@helper
def _order_by_counting(keys: Any, ties: Any, size: int, order: Any, levels: Any) -> None:
    padded = min((size + 15) // 16 * 16, len(keys))  # whole vectors
    for i in range(size):  # as integers, in the same order, a better tie can simply add 1
        bits = np.float64(keys[i] + 0.0).view(np.int64)
        levels[i] = bits if bits >= 0 else bits ^ LARGEST
    for i in range(size, padded):
        levels[i] = -LARGEST
    for i in range(size):
        ahead = 0
        for j in range(padded):
            ahead += levels[j] + (ties[j] > ties[i]) > levels[i]
        order[ahead] = i


@helper
def _order_by_merging(keys: Any, ties: Any, size: int, order: Any, spare: Any) -> None:
    for i in range(size):
        order[i] = i
    width = 1
    while width < size:
        for i in range(size):
            spare[i] = order[i]
        for start in range(0, size - width, 2 * width):
            left, middle, stop = start, start + width, min(start + 2 * width, size)
            right = middle
            while left < middle and right < stop:
                a, b = spare[left], spare[right]
                takes_left = _precedes(keys[a], ties[a], keys[b], ties[b])
                order[left + right - middle] = a if takes_left else b
                left, right = left + takes_left, right + (not takes_left)
            for i in range(left, middle):  # what is left on the right is in place already
                order[i + stop - middle] = spare[i]
        width *= 2


@helper
def _precedes(key: float, tie: int, other_key: float, other_tie: int) -> bool:
    return (key > other_key) | ((key == other_key) & (tie > other_tie))
