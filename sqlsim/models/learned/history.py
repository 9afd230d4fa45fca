"""Who liked what, how much and how lately."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sqlsim.lazy import cached_property
from sqlsim.models.learned.settings import Settings, Strengths

Array = NDArray[Any]

PAIRS_AT_ONCE = 2**16  # for arithmetic whose steps would each be as large as the history
ESTABLISHED = 20  # items, from which a user is no newcomer
LESSER = 0.5  # the amount of a pair that has not reached the goal
LEEWAY = 1.5  # times its share by users' standing, that an item may have of the trend


@dataclass(frozen=True)
class History:
    """One entry for each liked pair, by user and then voter. Both are numbered from 0.

    An item is a voter where a user has it, and a target where it is voted for. Some have no pairs.
    """

    size: int  # the number of items
    users: Array
    voters: Array
    ratings: Array | None = None  # or weights
    moments: Array | None = None  # the times' ranks, from 1: only their order is used
    liked: float | None = None  # None for weights
    kinds: Array | None = None  # a bit for each kind of event that a pair has, the goal's lowest

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, which: Array) -> Self:
        return replace(self, **{name: column[which] for name, column in self._columns().items()})

    @staticmethod
    def joined(parts: "list[History]") -> "History":
        columns = parts[0]._columns()
        columns |= {name: np.concatenate([vars(it)[name] for it in parts]) for name in columns}
        whole = replace(parts[0], **columns)
        whole.sort()
        return whole

    def _columns(self) -> dict[str, Any]:
        names = ("users", "voters", "ratings", "moments", "kinds")
        return {name: column for name in names if (column := getattr(self, name)) is not None}

    def has(self, event: int) -> Array:
        """Whether each pair has an event of that kind. The goal's number is 0."""
        return np.full(len(self), event == 0) if self.kinds is None else self.kinds >> event & 1 > 0

    def of_goal(self) -> "History":
        return self if self.kinds is None else self._of_goal

    @cached_property
    def _of_goal(self) -> "History":
        return replace(self[self.has(0)], kinds=None)

    def sort(self) -> None:
        """Rows arrive in any order, and sums must not depend on it. In place, to spare memory."""
        keys = self.users.astype(np.int64)
        keys <<= 32
        keys |= self.voters
        order = keys.argsort()
        del keys
        for column in self._columns().values():
            column[:] = column[order]

    @cached_property
    def user_counts(self) -> Array:
        return np.bincount(self.users)

    @cached_property
    def voter_counts(self) -> Array:
        return np.bincount(self.voters, minlength=self.size)

    @cached_property
    def _later(self) -> Array:
        """For each moment, from 0, how many pairs came after it."""
        assert self.moments is not None
        later: Array = len(self) - np.bincount(self.moments).cumsum(dtype=np.int32)
        return later

    @cached_property
    def _standing(self) -> Array:
        """How far each user vouches for a trend. Anyone can open an account and take one item."""
        counts = np.sort(self.user_counts)
        typical = counts[counts.cumsum().searchsorted(len(self) / 2)]  # the median pair's user's
        standing: Array = (self.user_counts / min(typical, ESTABLISHED)).clip(max=1)
        return standing

    def recent_counts(self, half_life: float) -> Array:
        """`voter_counts`, where a pair halves with every `half_life` newer ones. The total is kept.

        On this clock a quiet week takes no time, and a stray date is just one more pair. Pairs of
        one moment share what they would have had one after another.
        """
        assert self.moments is not None
        counts, vouched = np.zeros((2, self.size))
        for start in range(0, len(self), PAIRS_AT_ONCE):
            part = slice(start, start + PAIRS_AT_ONCE)
            newer, not_older = (self._later[self.moments[part] - back] for back in (0, 1))
            left = np.exp2(-newer / half_life) - np.exp2(-not_older / half_life)
            left /= not_older - newer
            counts += np.bincount(self.voters[part], left, self.size)
            left *= self._standing[self.users[part]]
            vouched += np.bincount(self.voters[part], left, self.size)
        # Newcomers count in full, unless they are nearly all that an item has.
        shares: Array = np.minimum(counts / counts.sum(), LEEWAY * vouched / vouched.sum())
        shares *= len(self) / shares.sum()
        return shares

    @cached_property
    def newer(self) -> Array:
        """How many of the same user's pairs are newer than each."""
        assert self.moments is not None
        keys = self.users.astype(np.int64) << 32 | self.moments
        newer: Array = self.user_counts.cumsum()[self.users]
        newer -= np.sort(keys).searchsorted(keys, "right")
        return newer

    @cached_property
    def typical(self) -> float:
        ratings = self.of_goal().ratings
        assert ratings is not None
        return float(np.median(ratings))

    def strengths(self, settings: Settings) -> Strengths:
        """All of it but the blend. The median rating or weight has an amount of 1."""
        strengths = Strengths(self.liked, memory=settings.memory)
        if not (settings.emphasis and len(self.of_goal())):
            return strengths
        origin = 0.0
        if self.liked is not None and self.liked <= 0:  # such as -1 and 1: any liking must count
            origin = self.liked - (self.typical - self.liked or 1)
        unit = settings.emphasis * (self.typical - origin)
        return replace(strengths, origin=origin, flat=1 - settings.emphasis, unit=unit)

    def amounts(self, settings: Settings, lesser: float = LESSER) -> Array:
        if self.kinds is not None:
            amounts = np.full(len(self), float(lesser))
            amounts[self.has(0)] = self.of_goal().amounts(settings)
            return amounts
        strengths = self.strengths(settings)
        if self.ratings is None or not strengths.unit:
            return np.ones(len(self))
        above = self.ratings - strengths.origin
        above /= strengths.flat * above + strengths.unit
        return above

    def say(self, settings: Settings) -> Array:
        """What each pair's votes are multiplied by, as `Strengths` defines it."""
        memory = settings.memory
        return self.amounts(settings) * (memory / (memory + self.newer) if memory else 1)
