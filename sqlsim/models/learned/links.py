"""Links between numbered items, as arrays."""

from typing import NamedTuple

import numpy as np

from sqlsim.models.learned.history import Array
from sqlsim.models.learned.sums import ranges, stable_order

KEPT = 50  # links of one item, under one signal


class Links(NamedTuple):
    sources: Array
    targets: Array
    scores: Array

    def where(self, which: Array) -> "Links":
        return Links(*(column[which] for column in self))

    def times(self, factors: Array | float) -> "Links":
        return self._replace(scores=self.scores * factors)

    def keys(self) -> Array:
        return np.asarray(self.sources.astype(np.int64) << 32 | self.targets)

    def summed(self) -> "Links":
        """One for each source and target, in that order."""
        order = ordered(self.sources, self.targets)
        firsts = np.flatnonzero(np.diff(self.keys()[order], prepend=-1))
        kept, totals = order[firsts], np.add.reduceat(self.scores[order], firsts)
        return Links(self.sources[kept], self.targets[kept], totals)

    def places(self) -> Array:
        """Among its source's links, from 0. Ties keep their order, and noise breaks none."""
        order = ordered(self.sources, 2**31 - 1 - self.scores.astype(np.float32).view(np.int32))
        counts, places = np.bincount(self.sources), np.empty(len(order), int)
        places[order] = ranges(np.zeros_like(counts), counts)
        return places

    def best(self, k: int) -> "Links":
        return self.where(self.places() < k)

    def highest(self, size: int) -> Array:
        highest = np.zeros(size)
        np.maximum.at(highest, self.sources, self.scores)
        return highest


def ordered(major: Array, minor: Array) -> Array:
    """Stable, and several times as fast as `lexsort`."""
    span = int(minor.max(initial=0)) + 1
    if (int(major.max(initial=0)) + 1) * span * len(major) < 2**62:  # one key holds both
        return stable_order(major * np.int64(span) + minor)
    order = stable_order(minor)
    found: Array = order[stable_order(major[order])]
    return found


def among(keys: Array, ascending: Array) -> Array:
    """`np.isin`, which would sort them again."""
    found: Array = np.append(ascending, -1)[ascending.searchsorted(keys)] == keys
    return found


def joined(*parts: Links) -> Links:
    none = Links(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))
    return Links(*map(np.concatenate, zip(none, *parts, strict=True)))
