"""The links of each signal besides the learned weights. All are on the scale of those."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from sqlsim.lazy import cached_property
from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.links import KEPT, Links, among
from sqlsim.models.learned.mix import ALIKE, FOLLOWS, ITSELF
from sqlsim.models.learned.order import Order

ESTABLISHED = 3  # users, from which an item is no longer new
NEAREST = 3  # look-alikes of a new item, whose pages are sure to show it
ROOM = 1 / 5  # of a page, for new items


@dataclass(frozen=True)
class Signals:
    history: History
    weights: Links
    similar: Links  # by their attributes, from 0 to 1
    order: Order | None = None  # the history's, if that is at hand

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
        return self._scaled((self.order or Order(self.history)).follows)

    def _scaled(self, links: Links) -> Links:
        return links.times(self.scale / (self._typical(links) or 1))

    def _typical(self, links: Links) -> float:
        highest = links.highest(self.history.size)
        counts = self.history.voter_counts * (highest > 0)
        return float(highest @ counts / max(counts.sum(), 1))
