"""The links of each signal besides the learned weights. All are on the scale of those."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from sqlsim.lazy import cached_property
from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.mix import ALIKE, FOLLOWS, ITSELF
from sqlsim.models.learned.sums import ranges, stable_order

REACH = 12  # places, within which one item follows another
BACKWARDS = 1 / 4  # what it counts to have come before
STEPS_AT_ONCE = 2**18  # pairs whose neighbours in time are held together
KEPT = 50  # links of one item, under one signal
ESTABLISHED = 3  # users, from which an item is no longer new
NEAREST = 3  # look-alikes of a new item, whose pages are sure to show it
ROOM = 1 / 5  # of a page, for new items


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
        links = self.where(_order(self.sources, self.targets))
        firsts = np.flatnonzero(np.diff(links.keys(), prepend=-1))
        return links.where(firsts)._replace(scores=np.add.reduceat(links.scores, firsts))

    def places(self) -> Array:
        """Among its source's links, from 0. Ties keep their order, and noise breaks none."""
        order = _order(self.sources, 2**31 - 1 - self.scores.astype(np.float32).view(np.int32))
        counts, places = np.bincount(self.sources), np.empty(len(order), int)
        places[order] = ranges(np.zeros_like(counts), counts)
        return places

    def best(self, k: int) -> "Links":
        return self.where(self.places() < k)

    def highest(self, size: int) -> Array:
        highest = np.zeros(size)
        np.maximum.at(highest, self.sources, self.scores)
        return highest


def _order(major: Array, minor: Array) -> Array:
    """Stable, and several times as fast as `lexsort`."""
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


@dataclass(frozen=True)
class Signals:
    history: History
    weights: Links
    similar: Links  # by their attributes, from 0 to 1

    @cached_property
    def scale(self) -> float:
        """The best weight of the average pair's item."""
        return self._typical(self.weights) or 1.0

    @cached_property
    def rates(self) -> Array:
        """How often a user who has any event of an item reaches the goal, against the average."""
        had, met = self.history.of_goal().voter_counts, self.history.voter_counts
        if self.history.kinds is None or not had.any():
            return np.ones(self.history.size)
        rates: Array = (had + 1) / (met + 20) * (had > 0)
        return rates / float(np.average(rates, weights=had))

    @cached_property
    def newness(self) -> Array:
        """From 1, for a described item that nobody has had, to 0."""
        is_described = np.bincount(self.similar.sources, minlength=self.history.size) > 0
        counts = self.history.of_goal().voter_counts
        return np.where(is_described, 1 - counts / ESTABLISHED, 0).clip(0)

    def conversion(self, power: float) -> Array:
        """What the links to each item are multiplied by. Its rate says nothing of a new one."""
        return np.where(self.newness > 0, 1, self.rates**power * (self.rates > 0))

    def new_links(self, k: int) -> tuple[Links, Links]:
        """Those to new items and those from them, where no weight was learned."""
        own = self.similar.where(self.newness[self.similar.sources] > 0)
        to_new = self._to_new(own.where(self.newness[own.targets] == 0))
        own = own.times(self.newness[own.sources] * self.scale)
        learned = np.sort(self.weights.keys())
        to_new, own = (it.where(~among(it.keys(), learned)) for it in (to_new, own))
        return to_new.best(ceil(ROOM * k)), own

    def _to_new(self, own: Links) -> Links:
        """From each new item's established look-alikes. On one page, the later fall away."""
        size, squares = self.history.size, own.scores**2
        counts = self.history.of_goal().voter_counts[own.targets]
        # It should sell as its nearest look-alikes do, and not by how many of them there are.
        sales, nearness, crowd = (
            np.bincount(own.sources, terms, size)[own.sources]
            for terms in (squares**2 * counts, squares**2, squares)
        )
        promise = np.sqrt(sales / nearness / crowd)
        scores = squares * self.scale * promise / (promise.mean() if len(promise) else 1)
        best = self.weights.highest(size)[own.targets]
        best[best == 0] = self.scale
        # It is high on the pages of its very nearest, and above the best weight of none.
        scores = np.where(own.places() < NEAREST, scores.clip(best * own.scores), scores).clip(
            0, best
        )
        links = Links(own.targets, own.sources, scores * self.newness[own.sources])
        return links.times(1 / np.sqrt(links.places() + 1))

    def further(self, link_set: int) -> Links:
        return {ITSELF: self.itself, FOLLOWS: self.follows, ALIKE: self.alike}[link_set]()

    def itself(self) -> Links:
        """What is only looked at may be taken next, the more so if others go on to take it."""
        items = np.flatnonzero(self.rates).astype(np.int32)
        return Links(items, items, self.rates[items] * self.scale)

    def alike(self) -> Links:
        links = self.similar.where(self.newness[self.similar.targets] < 1).best(KEPT)
        return self._scaled(links.times(links.scores))

    def follows(self) -> Links:
        """What users take soon after an item, against how often they take it at all."""
        history = self.history
        parts = ceil(len(history) / STEPS_AT_ONCE)
        discounts = (history.voter_counts + 30.0) ** -0.7
        found = (self._steps(history.voters % parts == part).summed() for part in range(parts))
        return self._scaled(joined(*(f.times(discounts[f.targets]).best(KEPT) for f in found)))

    def has_direction(self) -> bool:
        """Whether two items that often come next to each other mostly come in one order."""
        _, users, items, moments = self._in_order
        is_tied = np.pad((users[1:] == users[:-1]) & (moments[1:] == moments[:-1]), 1)
        at = np.flatnonzero(
            (users[1:] == users[:-1]) & ~(is_tied[:-2] | is_tied[1:-1] | is_tied[2:])
        )
        pairs = np.minimum(items[at], items[at + 1]), np.maximum(items[at], items[at + 1])
        ways = np.where(items[at] < items[at + 1], 1.0, -1.0)
        net, times = (Links(*pairs, each).summed().scores for each in (ways, abs(ways)))
        # Of any two such steps between the same items, those that agree less those that do not.
        agreed, compared = (net**2 - times).sum(), (times**2 - times).sum()
        is_plenty = compared >= 2 * max(len(at), 100) and np.count_nonzero(times > 2) >= 5
        return bool(is_plenty and agreed > 0.6 * compared)

    def _steps(self, chosen: Array) -> Links:
        """From these pairs' items to those g places away, 1/g. Ties have no direction."""
        order, users, items, moments = self._in_order
        here, steps = np.flatnonzero(chosen[order]), []
        for gap in (*range(-REACH, 0), *range(1, REACH + 1)):
            start = here[(here + gap >= 0) & (here + gap < len(users))]
            start = start[users[start] == users[start + gap]]
            onward = (np.sign(moments[start + gap] - moments[start]) + 1) / 2
            counts = (BACKWARDS + (1 - BACKWARDS) * onward) / abs(gap)
            steps.append(Links(items[start], items[start + gap], counts))
        return joined(*steps)

    @cached_property
    def _in_order(self) -> tuple[Array, Array, Array, Array]:
        history = self.history
        assert history.moments is not None
        scattered = (history.users.astype(np.int64) * 48271 + history.voters) ** 2 % 1000003
        order = stable_order(scattered)
        order = order[_order(history.users[order], history.moments[order])]
        return order, history.users[order], history.voters[order], history.moments[order]

    def _scaled(self, links: Links) -> Links:
        return links.times(self.scale / (self._typical(links) or 1))

    def _typical(self, links: Links) -> float:
        highest = links.highest(self.history.size)
        counts = self.history.voter_counts * (highest > 0)
        return float(highest @ counts / max(counts.sum(), 1))
