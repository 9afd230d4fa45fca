"""The three steps of learning, from Arrow rows to Arrow rows. Spark runs each as a job."""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from sqlsim.arrays import to_arrow, to_numpy
from sqlsim.errors import Error
from sqlsim.kernel.threads import Progress, Task, run
from sqlsim.lazy import cached_property
from sqlsim.models.learned import native_sums, sums
from sqlsim.models.learned.choosing import choose, leaders
from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.settings import Settings, Strengths
from sqlsim.models.learned.sums import Sparse, Sums
from sqlsim.models.learned.trend import Trend
from sqlsim.models.learned.weights import (
    Candidates,
    Cooccurrence,
    most_candidates,
    room_for,
    sharpened,
    solve,
)

MOST_THREADS = 8  # more would make the batches small, and each batch sums its items afresh
LINKS = ["source", "target", "score", "overlap"]
TREND, RISE = -1, -2  # sources that are no item, for the step items of learn.sql


class Brief(NamedTuple):
    size: int  # of the catalogue
    liked: float | None
    settings: Settings
    native: bool = False  # whether to use machine code


@dataclass(frozen=True)
class Learner:
    history: History
    nearest: Sparse
    settings: Settings
    sums: Sums
    held: History | None = None  # pairs that it has not seen

    @classmethod
    def of(cls, pairs: pa.Table, nearest: pa.Table, brief: Brief) -> Self:
        """From rows like those of learn.sql's pairs, and each item's nearest in them."""
        size, liked, settings, native = brief
        names = pairs.column_names
        moments = _ranks(pairs["latest_at"]) if "latest_at" in names else None
        users, items = _array(pairs, "user_number"), _array(pairs, "item_number")
        ratings, held = (_array(pairs, c) if c in names else None for c in ("rating", "held"))
        history, unseen = History(size, users, items, ratings, moments, liked), None
        if held is not None:
            history, unseen = history[held == 0], history[held == 1]
            unseen.sort()
        target, source, overlap, rank = (
            _array(nearest, name) for name in ("id", "neighbour_id", "overlap", "rank")
        )
        kept = rank <= most_candidates(history.item_counts, settings)[target]
        rows = Sparse.of(size, target[kept], source[kept], overlap[kept])
        history.sort()
        return cls(history, rows, settings, native_sums if native else sums, unseen)

    def chosen(self, free: set[str]) -> Settings:
        """The settings, with the free ones as they best foretell the held pairs."""
        if not (self.held and self.history):
            return self.settings
        return choose(self.history, self.held, self.nearest, self.settings, free, self.sums)

    def voting(self) -> Strengths:
        voting = self.history.voting(self.settings)
        if not (self.settings.blend and self.history):
            return voting
        targets, sets, _ = candidates = leaders(self.history, self.nearest, self.settings)
        even = self._trend.even_blend(self.history, targets, sets, self._weights(candidates))
        return replace(voting, blend=self.settings.blend * even)

    def links(
        self, share: slice = slice(None), threads: int = 1, progress: Progress | None = None
    ) -> pa.Table:
        """The votes for a share of the items, and each one's trend and rise as links to it."""
        items = np.arange(self.history.size, dtype=np.int32)[share]
        if not self.history:
            return _table(items, items, np.zeros(0), items)
        of_items = [
            _table(np.full_like(items, source), items, values[items], np.zeros_like(items))
            for source, values in ((TREND, self._trend.scores), (RISE, self._trend.boosts))
        ]
        targets = items[np.diff(self.nearest.starts)[items] > 0]
        threads = min(threads, MOST_THREADS) if self.sums is native_sums else 1
        _ = self._cooccurrence  # once, before the threads ask for it
        tasks = [Task(partial(self._links, batch)) for batch in self._batches(targets, threads)]
        return pa.concat_tables([*of_items, *run(threads, tasks, progress)])

    def _batches(self, targets: Array, threads: int) -> list[Array]:
        """Each sums its candidates afresh, so targets that share many should be together."""
        room = room_for(self.history.size, self.settings, threads)
        if len(targets) <= room * threads:
            return [targets[each::threads] for each in range(min(threads, len(targets)))]
        hubs = np.arange(self.history.size)  # the most popular item near each
        linked = np.flatnonzero(np.diff(self.nearest.starts))
        hubs[linked] = np.minimum.reduceat(self.nearest.columns, self.nearest.starts[linked])
        near = targets[np.lexsort((hubs[targets], hubs[hubs[targets]]))]
        batches = min(threads * ceil(len(targets) / threads / room), len(targets))
        return [np.sort(batch) for batch in np.array_split(near, batches)]

    def _links(self, targets: Array) -> pa.Table:
        candidates = Candidates.of(self.nearest, targets, self.settings)
        scores = self._weights(candidates)
        kept = scores != 0
        targets = np.repeat(targets, kept.sum(axis=1))
        return _table(candidates.sets[kept], targets, scores[kept], candidates.overlaps[kept])

    def _weights(self, candidates: Candidates) -> Array:
        triangles = self._cooccurrence.among(candidates.sets)
        weights = solve(candidates, triangles, self.history.size, self.settings)
        return sharpened(weights, self.settings)

    @cached_property
    def _cooccurrence(self) -> Cooccurrence:
        return Cooccurrence.of(self.history, self.settings, self.sums)

    @cached_property
    def _trend(self) -> Trend:
        return Trend.of(self.history, self.settings)


def _ranks(times: pa.ChunkedArray) -> Array:
    """From 1, which is for no time. SQL's window for this takes gigabytes on large data."""
    import pyarrow.compute as pc

    if not len(times):  # which older Arrows cannot rank
        return np.empty(0, np.int32)
    try:
        ranks: Array = to_numpy(pc.rank(times, tiebreaker="min")).astype(np.int32) + 1
    except (pa.ArrowNotImplementedError, pa.ArrowTypeError):
        raise Error(f"Times of the type {times.type} have no order. Cast the column.") from None
    ranks[ranks > len(times) - times.null_count + 1] = 1
    pa.default_memory_pool().release_unused()
    return ranks


def _array(rows: pa.Table, name: str) -> Any:
    kind = np.float64 if name == "rating" else np.int32
    chunks = [to_numpy(chunk) for chunk in rows[name].chunks if len(chunk)]
    return np.concatenate([np.empty(0, kind), *chunks], dtype=kind)


def _table(*columns: Array) -> pa.Table:
    return pa.Table.from_arrays(list(map(to_arrow, columns)), LINKS)
