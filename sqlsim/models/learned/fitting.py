"""From a history and its candidates to the model, in the two steps that Spark runs apart."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from sqlsim.kernel.threads import Progress, Task, run
from sqlsim.models.learned import choosing
from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.settings import Settings, Voting
from sqlsim.models.learned.sums import Sums
from sqlsim.models.learned.trend import Trend
from sqlsim.models.learned.weights import Candidates, Cooccurrence, sharpened, solve

MOST_THREADS = 8  # more would make the batches small, and each batch sums its items afresh


class Links(NamedTuple):
    source: Array
    target: Array
    score: Array
    overlap: Array


@dataclass(frozen=True)
class Fitting:
    history: History
    candidates: Candidates
    sums: Sums
    threads: int = 1

    def voting(self, settings: Settings) -> Voting:
        voting = self.history.voting(settings)
        if not settings.blend:
            return voting
        leaders = choosing.leaders(self.history, self.candidates, settings)
        weights = self._solver(settings)(leaders)
        even = Trend.of(self.history, settings).even_blend(self.history, *leaders[:2], weights)
        return replace(voting, blend=settings.blend * even)

    def links(self, settings: Settings, progress: Progress | None = None) -> Links:
        """The votes for the candidates' targets, boosted."""
        weigh, boosts = self._solver(settings), Trend.of(self.history, settings).boosts

        def batch(part: Candidates) -> Links:
            scores = weigh(part) * boosts[part.targets, None]
            kept = scores != 0
            targets = np.repeat(part.targets, kept.sum(axis=1))
            return Links(part.sets[kept], targets, scores[kept], part.overlaps[kept])

        count, threads = len(self.candidates.targets), min(self.threads, MOST_THREADS)
        batches = threads * ceil(count / threads / self.candidates.at_once(threads))
        parts = [self.candidates.part(slice(each, None, batches)) for each in range(batches)]
        done = run(threads, [Task(partial(batch, part)) for part in parts], progress)
        return Links(*map(np.concatenate, zip(*done, strict=True)))

    def _solver(self, settings: Settings) -> Callable[[Candidates], Array]:
        gram, size = Cooccurrence.of(self.history, settings, self.sums), self.history.size
        return lambda part: sharpened(solve(part, gram.among(part.sets), size, settings), settings)
