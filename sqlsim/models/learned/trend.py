"""How much each item is being taken now, and what that does to the votes for it."""

from typing import NamedTuple

import numpy as np

from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.settings import Settings

PACES = ((0.8, 1), (0.2, 8))  # a fifth of the trend fades eight times as fast, to catch a launch
SHORTEST_HALF_LIFE = 30  # pairs: fewer would be no trend but chance
DOUBT = 5  # users added to both sides of a rise, so that one sale is no boom
REMEMBERED = 1e-4  # of its count, which orders the items that nobody has taken lately


class Trend(NamedTuple):
    scores: Array  # as a share of the highest; popularity, when there is no time
    boosts: Array  # what the votes for each item are multiplied by

    @classmethod
    def of(cls, history: History, settings: Settings) -> "Trend":
        history = history.of_goal()
        counts = history.voter_counts
        if settings.half_life is None:
            return cls(counts / counts.max(), np.ones(history.size))
        lately = REMEMBERED * counts
        for share, pace in PACES:
            half_life = max(settings.half_life * len(history) / pace, SHORTEST_HALF_LIFE)
            lately += share * history.recent_counts(half_life)
        rises = (lately + DOUBT) / (counts + DOUBT)
        return cls(lately / lately.max(), rises ** (settings.boost or 0))

    def even_blend(self, history: History, targets: Array, sets: Array, weights: Array) -> float:
        """The blend at which the trend gives these targets as much as an average user does."""
        owners = np.append(history.voter_counts, 0) / np.count_nonzero(history.user_counts)
        votes = (weights.clip(0) * owners[sets]).sum(axis=1) @ self.boosts[targets]
        # With no votes, any blend gives the same order.
        return float(votes / self.scores[targets].sum()) if votes else 1.0
