"""Ratings with their ids numbered, listed by entity, and what a formula may ask about them."""

from functools import partial
from typing import Any

import numpy as np

from sqlsim.kernel.axis import Axis, batches
from sqlsim.kernel.lists import Lists, grouped, transposed
from sqlsim.kernel.native import compiled
from sqlsim.kernel.threads import PerThread, run, sliced, together
from sqlsim.lazy import cached_property

TOTAL, LOWEST, HIGHEST, SQUARES, FRACTIONS = range(5)  # the rows of a survey
LARGEST_HALF = 128  # beyond it, sums of squares may round


class Repeats(Exception):
    """An (entity, rater) pair occurs twice."""


class Matrix:
    """Three chunked Arrow columns without NULLs. The ratings are finite doubles.

    Entries start as the ratings, and may be turned into values before anything else reads them.
    """

    def __init__(self, ids: Any, raters: Any, ratings: Any, threads: int) -> None:
        self.entities: Axis
        self.raters: Axis
        axes = partial(Axis, ids), partial(Axis, raters)
        self.entities, self.raters = together(threads, *axes)
        self.ratings, self.size, self.threads = ratings, len(ids), threads
        self.by_entity = grouped(self.entities, self.raters, ratings, threads)
        self._of_ratings = self.of_values = self.survey()

    def survey(self) -> Any:
        """A summary of each entity's entries as they are now. Raises Repeats."""
        seen = PerThread(partial(np.full, len(self.raters), -1, np.int32))
        summary = np.empty((5, len(self.entities)))
        tasks = sliced(
            lambda some: _survey(self.by_entity, some, seen.mine(), summary),
            np.arange(len(self.entities)),
            self.entities.counts,
        )
        if any(run(self.threads, list(tasks))):
            raise Repeats
        return summary

    @cached_property
    def by_rater(self) -> Lists:
        return transposed(self.by_entity, 0, len(self.raters), self.threads)

    @cached_property
    def joined_rows(self) -> float:
        """The size of the self-join."""
        return float(np.square(self.raters.counts, dtype=float).sum())

    @property
    def affinity(self) -> float:
        """The chance that two ratings have the same rater."""
        return self.joined_rows / max(1, self.size) ** 2

    @property
    def reach(self) -> Any:
        """Each entity's rows in the self-join, roughly."""
        return self.entities.counts * (self.size * self.affinity)

    @property
    def largest_half(self) -> float:
        """The largest magnitude when all values are small halves, which sum exactly; else inf."""
        largest = float(abs(self.of_values[[LOWEST, HIGHEST]]).max(initial=0))
        return np.inf if largest > LARGEST_HALF or self.of_values[FRACTIONS].any() else largest

    def statistic(self, axis: Axis, name: str) -> Any:
        """A plain aggregate: for each id of an axis, or one for all of them."""
        if name in ("entities", "raters"):
            return len(self.entities if name == "entities" else self.raters)
        if name == "count":
            return axis.counts
        if name == "squares":
            return self.of_values[SQUARES]
        if name.startswith("global_"):
            totals, lows, highs = self._of_ratings[:SQUARES]
            count, name = self.size, name.removeprefix("global_")
            total, lowest, highest = totals.sum(), lows.min(), highs.max()
        else:
            summary = self._of_ratings[:SQUARES] if axis is self.entities else self._rater_summary
            count, (total, lowest, highest) = axis.counts, summary
        if name == "mean":
            return total / count
        return {"count": count, "total": total, "lowest": lowest, "highest": highest}[name]

    def frequencies(self) -> tuple[Any, Any]:
        """The distinct ratings, and how often each is given."""
        parts = [np.unique(each, return_counts=True) for (each,) in batches(self.ratings)]
        ratings, times = map(np.concatenate, zip(*parts, strict=True))
        distinct, places = np.unique(ratings, return_inverse=True)
        return distinct, np.bincount(places, times)

    def count_from(self, least: float, axis: Axis) -> Any:
        """For each id of an axis, its ratings of `least` or more."""
        counts = np.zeros(len(axis.numbers), np.int64)
        for codes, ratings in batches(axis.codes, self.ratings):
            np.add.at(counts, codes, (ratings >= least).astype(np.int64))
        return counts[axis.used_codes]

    @cached_property
    def _rater_summary(self) -> Any:
        """The total, lowest and highest rating. Sums go in row order, so that they repeat."""
        summary = np.tile([0, np.inf, -np.inf], (len(self.raters.numbers), 1))
        for codes, ratings in batches(self.raters.codes, self.ratings):
            _summarise(codes, ratings, summary)
        return summary.take(self.raters.used_codes, axis=0).T


@compiled
def _survey(lists: Lists, entities: Any, last_seen_in: Any, summary: Any) -> bool:
    """Fill in the entities' summaries, and say whether a rater repeats."""
    repeats = False
    for entity in entities:
        total, lowest, highest, squares, fractions = 0.0, np.inf, -np.inf, 0.0, False
        for entry in lists.entries[lists.starts[entity] : lists.starts[entity + 1]]:
            repeats |= last_seen_in[entry.number] == entity
            last_seen_in[entry.number] = entity
            total += entry.value
            lowest = entry.value if entry.value < lowest else lowest
            highest = entry.value if entry.value > highest else highest
            squares += entry.value * entry.value
            fractions |= 2 * entry.value != np.floor(2 * entry.value)  # other than halves
        for row, found in enumerate((total, lowest, highest, squares, np.float64(fractions))):
            summary[row, entity] = found
    return repeats


@compiled
def _summarise(codes: Any, ratings: Any, summary: Any) -> None:
    for row, rating in enumerate(ratings):
        code = np.uint64(codes[row])
        summary[code, 0] += rating
        summary[code, 1] = rating if rating < summary[code, 1] else summary[code, 1]
        summary[code, 2] = rating if rating > summary[code, 2] else summary[code, 2]
