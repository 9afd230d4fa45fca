"""Each item's weights: a ridge regression of who has it on who has its candidates.

This is EASE (Steck, 2019), solved for each target among a few items instead of once among all.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from sqlsim.kernel.threads import together
from sqlsim.models.learned import sums
from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.settings import Settings
from sqlsim.models.learned.sums import Sparse, Sums, grouped, ranges, starts_of

NOISE = 1e-12  # a weight this small is a rounded zero
CELLS_HELD = 2**25  # of G: 256 MB, and as much again for every so many pairs
PAIRS_FOR_MORE = 2_500_000


class Candidates(NamedTuple):
    """A row for each target: it and its candidates, ascending, padded with the number of voters."""

    targets: Array
    sets: Array
    overlaps: Array  # each member's with the target

    @classmethod
    def of(cls, nearest: Sparse, targets: Array, settings: Settings) -> "Candidates":
        """`nearest` has each item's nearest items, and its overlap with them."""
        size, firsts = len(nearest.starts) - 1, nearest.starts[targets]
        lengths = nearest.starts[targets + 1] - firsts
        entries = ranges(firsts, lengths)
        both = np.full((len(targets), lengths.max() + 1), size << 32)  # an item, then its overlap
        both[:, -1] = targets.astype(np.int64) << 32
        listed = np.arange(both.shape[1]) < lengths[:, None]
        both[listed] = nearest.columns[entries].astype(np.int64) << 32 | nearest.values[entries]
        both.sort()
        sets, overlaps = (both >> 32).astype(np.int32), both.astype(np.int32)
        if settings.candidates != "all":
            return cls(targets, sets, overlaps)
        with_all = np.zeros((len(targets), size + 1), np.int32)  # those that share no user, too
        np.put_along_axis(with_all, sets, overlaps, axis=1)
        linked = np.union1d(nearest.columns, targets).astype(np.int32)  # any other would weigh 0
        return cls(targets, np.tile(linked, (len(targets), 1)), with_all[:, linked])


def most_candidates(counts: Array, settings: Settings) -> Array:
    """An item with a user or two cannot tell many candidates apart, and most items are such."""
    if settings.candidates == "all":
        return np.full(len(counts), settings.most_candidates)
    most: Array = np.ceil(settings.most_candidates * ((counts + 1) / 8).clip(max=1))
    return most.astype(np.int16)


def room_for(size: int, settings: Settings, pairs: int = 0) -> int:
    """How many targets to take at once, where a set has at most `size` members.

    Each batch passes over most of the pairs. Were batches not to grow with those, the time would
    grow as pairs times items.
    """
    width = min(size, settings.most_candidates + 1)
    return max(int(2 * CELLS_HELD * max(pairs / PAIRS_FOR_MORE, 1)) // width**2, 1)


@dataclass(frozen=True)
class Cooccurrence:
    """G, the sum over users of the product of two items' values. It is never held whole."""

    by_item: Sparse
    by_user: Sparse
    sums: Sums

    @classmethod
    def of(cls, history: History, settings: Settings, sums: Sums) -> Self:
        values = history.amounts(settings)
        values *= (history.user_counts.clip(1) ** (-settings.damping / 2))[history.users]
        # So that a penalty is a number of users.
        values /= np.sqrt(np.einsum("i,i", values, values) / len(values))
        by_item = Sparse.of(history.size, history.voters, history.users, values)
        return cls(by_item, Sparse(starts_of(history.user_counts), history.voters, values), sums)

    def among(self, sets: Array, threads: int = 1) -> Array:
        """For each set, the lower triangle of G among its members. Padding has no users."""
        size, width = len(self.by_item.starts) - 1, sets.shape[1]
        starts, order = grouped(sets.ravel(), size + 1)
        rows, positions = np.divmod(order.astype(np.int32), width)
        triangles = np.zeros((len(sets), width * (width + 1) // 2))

        def gather(first: int, stop: int) -> None:  # some items' rows, which no other task writes
            places = Sparse(starts[:-1].clip(first, stop), rows, positions)
            self.sums.gather(self.by_item, self.by_user, places, sets, triangles, np.zeros(size))

        cuts = starts[starts.searchsorted(np.linspace(0, starts[-2], 8 * threads + 1))]
        together(threads, *(partial(gather, *ends) for ends in pairwise(cuts)))
        return triangles


class KnownSums(NamedTuple):
    """Some cells of G's lower triangle that were summed elsewhere. Any other is 0."""

    keys: Array  # ascending
    values: Array
    sums: Sums = sums

    @classmethod
    def of(cls, later: Array, earlier: Array, values: Array) -> "KnownSums":
        keys = later.astype(np.int64) << 32 | earlier
        order = keys.argsort()
        return cls(np.append(keys[order], 2**63 - 1), np.append(values[order], 0))

    def among(self, sets: Array, threads: int = 1) -> Array:
        """As `Cooccurrence.among`."""
        later, earlier = np.tril_indices(sets.shape[1])
        triangles = np.empty((len(sets), len(later)))
        for members, triangle in zip(sets.astype(np.int64), triangles, strict=True):
            wanted = members[later] << 32 | members[earlier]
            places = self.keys.searchsorted(wanted)
            triangle[:] = np.where(self.keys[places] == wanted, self.values[places], 0)
        return triangles


def solve(
    candidates: Candidates, triangles: Array, size: int, settings: Settings, sums: Sums
) -> Array:
    """The weight from each member of a set to its target.

    With P the inverse of G plus the penalties, the weight from i to j is -P[i, j] / P[j, j].
    """
    assert settings.penalty is not None and settings.relative_penalty is not None
    targets, sets, _ = candidates
    is_target, lengths = sets == targets[:, None], (sets < size).sum(axis=1)
    inverse = is_target.astype(float)
    penalties = float(settings.penalty), float(settings.relative_penalty)
    sums.solve(triangles, lengths, *penalties, inverse)
    return np.where(is_target, 0, -inverse / inverse[is_target][:, None])


def sharpened(weights: Array, settings: Settings) -> Array:
    """The positive weights, to their power. The others are 0."""
    assert settings.sharpness is not None
    return np.where(weights > NOISE, weights, 0) ** settings.sharpness
