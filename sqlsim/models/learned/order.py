"""What users take one after another."""

from dataclasses import dataclass

import numpy as np

from sqlsim.lazy import cached_property
from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.links import KEPT, Links, joined, ordered
from sqlsim.models.learned.sums import grouped, stable_order

REACH = 12  # places, within which one item follows another
BACKWARDS = 1 / 4  # what it counts to have come before
STEPS_AT_ONCE = 2**13  # pairs whose neighbours in time are held together


@dataclass(frozen=True)
class Order:
    history: History

    @cached_property
    def follows(self) -> Links:
        """What users take soon after an item, against how often they take it at all."""
        discounts = (self.history.voter_counts + 30.0) ** -0.7
        starts, by_item = grouped(self._in_order[1], self.history.size)
        size = max(STEPS_AT_ONCE, self.history.size // 8)  # ranking a part passes over all items
        cuts = np.unique(starts[starts.searchsorted(np.arange(0, len(by_item), size))])
        found = (self._steps(part).summed() for part in np.split(by_item, cuts[1:]))
        return joined(*(each.times(discounts[each.targets]).best(KEPT) for each in found))

    def has_direction(self) -> bool:
        """Whether two items that often come next to each other mostly come in one order."""
        users, items, moments = self._in_order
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

    def _steps(self, here: Array) -> Links:
        """From the items at these places to those g places away, 1/g. Ties have no direction."""
        (users, items, moments), steps = self._in_order, []
        for gap in (*range(-REACH, 0), *range(1, REACH + 1)):
            start = here[(here + gap >= 0) & (here + gap < len(users))]
            start = start[users[start] == users[start + gap]]
            onward = (np.sign(moments[start + gap] - moments[start]) + 1) / 2
            counts = (BACKWARDS + (1 - BACKWARDS) * onward) / abs(gap)
            steps.append(Links(items[start], items[start + gap], counts))
        return joined(*steps)

    @cached_property
    def _in_order(self) -> tuple[Array, Array, Array]:
        history = self.history
        assert history.moments is not None
        scattered = (history.users.astype(np.int64) * 48271 + history.voters) ** 2 % 1000003
        order = stable_order(scattered)
        order = order[ordered(history.users[order], history.moments[order])]
        return history.users[order], history.voters[order], history.moments[order]
