"""Choose the settings that were not given, by the lists that they make for held-out pairs."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np

from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.settings import UNTRIED, Settings
from sqlsim.models.learned.sums import Sparse, Sums, starts_of
from sqlsim.models.learned.trend import Trend
from sqlsim.models.learned.weights import Candidates, Cooccurrence, room_for, sharpened, solve

T = TypeVar("T")

# The steps along which each setting may move. They are tried in this order.
LADDERS = {
    "blend": (0, 0.3, 1, 3, 10, 100),
    "half_life": (0.005, 0.01, 0.02, 0.05, 0.15, 0.5),
    "boost": (0, 0.5, 1, 1.25, 1.6),
    "memory": (1, 4, 20, 100, 1000),
    "emphasis": (0, 0.1, 0.3, 0.75),
    "penalty": (3, 12, 40, 150, 600),
    "relative_penalty": (0.03, 0.15, 0.6, 2, 6),
    "sharpness": (0.8, 1, 1.25, 1.5),
}
FEWEST_USERS, FEWEST_NEWCOMERS = 50, 200  # with held-out pairs, to choose anything
MOST_USERS, MOST_TARGETS = 2_000, 600  # which bound the cost
LISTED = 10
CLEARLY = 1.5  # standard errors, by which a step must gain


def leaders(history: History, nearest: Sparse, settings: Settings) -> Candidates:
    """Those of the items that fill most lists, which stand in for the catalogue."""
    counts = history.voter_counts
    prospects = Trend.of(history, settings).scores + counts / counts.max()
    most = min(MOST_TARGETS, room_for(history.size, settings))
    return Candidates.of(nearest, np.sort(np.argsort(-prospects, kind="stable")[:most]), settings)


def choose(
    past: History, future: History, nearest: Sparse, start: Settings, free: set[str], sums: Sums
) -> Settings:
    """Move one free setting at a time, while the lists get clearly better.

    The nearest items must come from the past alone, or they give the future away.
    """
    best, candidates = start, leaders(past, nearest, start)
    trial = Trial(past, past, future, candidates, sums)
    if len(trial.users) < FEWEST_USERS:
        # The latest pairs may be a few people's, so start from a gentler trend.
        best = Settings.named(**start.given() | {n: UNTRIED[n] for n in free & UNTRIED.keys()})
        # Nobody comes back when each user is an order, so complete the later ones from a half.
        shown = np.arange(len(future)) % 2 == 0
        trial = Trial(past, future[shown], future[~shown], candidates, sums)
        if len(trial.users) < FEWEST_NEWCOMERS:
            return best
    for name in [*LADDERS, "blend"]:  # again, as the others move its best value
        if name in free:
            best = _climb(best, name, trial.gains)
    vars(trial).clear()  # what it remembers refers back to it, and would wait for the collector
    return best


def _climb(start: Settings, name: str, gains: Callable[[Settings], Array]) -> Settings:
    steps, here = LADDERS[name], getattr(start, name)
    best = start
    for onward in ([s for s in steps if s > here], [s for s in steps[::-1] if s < here]):
        last = start
        for step in onward:
            change: dict[str, Any] = {name: float(step)}
            tried = replace(start, **change)
            if (gains(tried) - gains(last)).mean() <= 0:
                break
            last, gained = tried, gains(tried) - gains(best)
            if gained.mean() > CLEARLY * gained.std() / np.sqrt(len(gained)):
                best = tried
        if best != start:
            break
    return best


class Trial:
    """Learns from the past. From what users are known to have, it ranks the targets for them."""

    def __init__(
        self, past: History, known: History, future: History, candidates: Candidates, sums: Sums
    ) -> None:
        self.past, self.known, self.candidates, self.sums = past, known, candidates, sums
        self.columns = np.full(past.size, -1)
        self.columns[candidates.targets] = np.arange(len(candidates.targets))
        users = np.unique(future.users[self.columns[future.voters] >= 0])
        users = users[np.isin(users, known.users)]
        self.users = users[:: len(users) // MOST_USERS + 1]
        self.theirs = np.isin(known.users, self.users)
        self.owned, self.wanted = self._marked(known), self._marked(future)
        self.discounts = 1 / np.log2(np.arange(min(LISTED, len(candidates.targets))) + 2)
        self.ideal = self.discounts.cumsum()[self.wanted.sum(axis=1).clip(max=LISTED) - 1]

        self.triangles = _remembered(self._triangles, "emphasis")
        self.weights = _remembered(self._weights, "emphasis", "penalty", "relative_penalty")
        self.votes = _remembered(
            self._votes, "emphasis", "penalty", "relative_penalty", "sharpness", "memory"
        )
        self.trend = _remembered(partial(Trend.of, past), "half_life", "boost")
        self.gains = lru_cache(None)(self._gains)

    def _marked(self, history: History) -> Array:
        """Whether each of the users has each target."""
        pairs = history[np.isin(history.users, self.users) & (self.columns[history.voters] >= 0)]
        marks = np.zeros((len(self.users), len(self.candidates.targets)), bool)
        marks[self.users.searchsorted(pairs.users), self.columns[pairs.voters]] = True
        return marks

    def _triangles(self, settings: Settings) -> Array:
        return Cooccurrence.of(self.past, settings, self.sums).among(self.candidates.sets)

    def _weights(self, settings: Settings) -> Array:
        return solve(self.candidates, self.triangles(settings), self.past.size, settings, self.sums)

    def _votes(self, settings: Settings) -> Array:
        weights = sharpened(self.weights(settings), settings)
        kept = np.nonzero(weights)
        links = Sparse.of(self.past.size, self.candidates.sets[kept], kept[0], weights[kept])
        owned = Sparse(
            starts_of(self.known.user_counts[self.users]),
            self.known.voters[self.theirs],
            self.known.say(settings)[self.theirs],
        )
        votes = np.empty(self.owned.shape)
        self.sums.sum_votes(owned, links, votes)
        votes[self.owned] = -np.inf
        return votes

    def _gains(self, settings: Settings) -> Array:
        """Each user's nDCG."""
        targets, sets, _ = self.candidates
        trend = self.trend(settings)
        blend = 1e-9  # in its absence, the trend still fills a list
        if settings.blend:
            weights = sharpened(self.weights(settings), settings)
            blend = settings.blend * trend.even_blend(self.past, targets, sets, weights)
        losses = self.votes(settings) * -trend.boosts[targets]
        losses -= blend * trend.scores[targets] - 1e-15 * np.arange(len(targets))  # no ties
        best = losses.argpartition(len(self.discounts) - 1)[:, : len(self.discounts)]
        best = np.take_along_axis(best, np.take_along_axis(losses, best, 1).argsort(), 1)
        gains: Array = np.take_along_axis(self.wanted, best, 1) @ self.discounts / self.ideal
        return gains


def _remembered(make: Callable[[Settings], T], *names: str) -> Callable[[Settings], T]:
    """`make`, which depends on the named settings alone, with its latest few results kept."""
    kept: dict[object, T] = {}

    def get(settings: Settings) -> T:
        key = tuple(getattr(settings, name) for name in names)
        kept[key] = kept.pop(key) if key in kept else make(settings)
        if len(kept) > 3:
            del kept[next(iter(kept))]
        return kept[key]

    return get
