"""Choose settings, or make the links or the items, from Arrow rows to Arrow rows."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from sqlsim.arrays import to_arrow, to_numpy
from sqlsim.errors import Error
from sqlsim.kernel.threads import Progress, together
from sqlsim.lazy import cached_property
from sqlsim.models.learned import sums
from sqlsim.models.learned.choosing import choose, leaders
from sqlsim.models.learned.history import Array, History
from sqlsim.models.learned.links import Links, joined
from sqlsim.models.learned.mix import DIRECTED, ITSELF, TOGETHER, Mix
from sqlsim.models.learned.mixing import MixTrial, choose_mix, questions_of
from sqlsim.models.learned.order import Order
from sqlsim.models.learned.settings import Settings
from sqlsim.models.learned.signals import Signals
from sqlsim.models.learned.sums import Sparse, Sums
from sqlsim.models.learned.trend import Trend
from sqlsim.models.learned.weights import (
    Candidates,
    Cooccurrence,
    KnownSums,
    most_candidates,
    room_for,
    sharpened,
    solve,
)

TARGETS_A_TASK = 256
LINKS = {"voter_number": "int", "item_number": "int", "score": "double", "overlap": "int"}
BLENDED = LINKS | {"link_set": "int", "reserved": "int"}
STRENGTHS = ("origin", "flat", "unit", "blend")
ITEMS = {"item_number": "int"} | dict.fromkeys(("trend", "rise", *STRENGTHS), "double")


class Problem(NamedTuple):
    """What a learner must know besides its rows. `History` says how things are numbered."""

    items: int
    liked: float | None
    settings: Settings
    mix: Mix = Mix()
    similar: Links = joined()  # by their attributes


@dataclass(frozen=True)
class Learner:
    history: History
    nearest: Sparse
    problem: Problem
    sums: Sums
    held: History | None = None  # pairs that it has not seen

    @classmethod
    def of(cls, problem: Problem, pairs: pa.Table, nearest: pa.Table, native: bool) -> Self:
        """From rows like those of learn.sql's pairs, and each voter's nearest in them."""
        history, unseen = _history(problem, pairs), None
        if "held" in pairs.column_names:
            held = _array(pairs, "held")
            history, unseen = history[held == 0], history[held == 1]
            unseen.sort()
        rows = _nearest(problem, nearest, history.voter_counts)
        history.sort()
        return cls(history, rows, problem, _native_sums() if native else sums, unseen)

    @property
    def settings(self) -> Settings:
        return self.problem.settings

    def chosen(self, free: set[str]) -> Problem:
        """With the free settings, and then the mix, as they best foretell the held pairs."""
        past, held, problem = self.history, self.held, self.problem
        order = None if past.moments is None else Order(past)
        if order and order.has_direction():
            problem = problem._replace(mix=replace(problem.mix, follows=DIRECTED))
        if not (held and held.of_goal() and past.of_goal()):
            return problem
        future = held.of_goal()
        if future.moments is not None:  # their order is for the mix to use
            future = replace(future, moments=np.ones_like(future.moments))
        choosing = partial(choose, past, future, self.nearest, self.settings, free, self.sums)
        settings, _ = together(2, choosing, lambda: order and order.follows)  # for the mix
        problem = problem._replace(settings=settings)
        if problem.mix == Mix() or not (questions := questions_of(past, held)):
            return problem
        learner = replace(self, problem=problem._replace(mix=Mix()))
        signals = Signals(past, _links_in(learner.links()), problem.similar, order)
        items = learner.items()
        trend, rise, blend = (to_numpy(items[name]) for name in ("trend", "rise", "blend"))
        trial = MixTrial(signals, questions, settings, problem.mix, rise, trend * (blend + 1e-9))
        factors: dict[str, Any] = dict.fromkeys(free & {"boost", "blend"}, 1)
        mix = choose_mix(trial, replace(problem.mix, **factors))
        scaled = {name: getattr(settings, name) * getattr(mix, name) for name in factors}
        mix = replace(mix, boost=None, blend=None)
        return problem._replace(settings=replace(settings, **scaled), mix=mix)

    def items(self) -> pa.Table:
        """Each target's trend and rise. Every row also has the numbers of `Strengths`."""
        history, settings = self.history, self.settings
        if not history.of_goal():
            return _table(ITEMS, np.zeros(0, np.int32), *np.zeros((len(ITEMS) - 1, 0)))
        numbers = asdict(history.strengths(settings))
        trend = Trend.of(history, settings)
        if settings.blend:
            targets, sets, _ = candidates = leaders(history, self.nearest, settings)
            triangles = self._cooccurrence.among(sets)
            weights = solve(candidates, triangles, history.size, settings, self.sums)
            even = trend.even_blend(history, targets, sets, sharpened(weights, settings))
            numbers["blend"] = settings.blend * even
        newness = Signals(history, joined(), self.problem.similar).newness
        trend = trend._replace(boosts=trend.boosts * (self.problem.mix.novelty or 1) ** newness)
        repeated = (np.full(history.size, numbers[name], float) for name in STRENGTHS)
        return _table(ITEMS, np.arange(history.size, dtype=np.int32), *trend, *repeated)

    def links(self, threads: int = 1, progress: Progress | None = None) -> pa.Table:
        """The votes for every target."""
        if not self.history:
            return _no_links()
        threads = 1 if self.sums is sums else threads
        pairs = len(self.history)
        return _links(self.problem, self.nearest, self._cooccurrence, pairs, threads, progress)

    @cached_property
    def _cooccurrence(self) -> Cooccurrence:
        return Cooccurrence.of(self.history, self.settings, self.sums)


def links_from_sums(problem: Problem, nearest: pa.Table, known: pa.Table) -> pa.Table:
    """The votes for some targets, with no pairs at hand. The rows are those of shares.sql."""
    counts = np.zeros(problem.items, np.int32)
    counts[_array(nearest, "id")] = _array(nearest, "users")
    rows = _nearest(problem, nearest, counts)
    cells = KnownSums.of(*(_array(known, name) for name in ("later", "earlier", "score")))
    return _links(problem, rows, cells)


def _nearest(problem: Problem, rows: pa.Table, counts: Array) -> Sparse:
    """Each target's candidates. `counts` has each item's users."""
    kept = _array(rows, "rank") <= most_candidates(counts, problem.settings)[_array(rows, "id")]
    columns = (_array(rows, name)[kept] for name in ("id", "neighbour_id", "overlap"))
    return Sparse.of(problem.items, *columns)


def _links(
    problem: Problem,
    nearest: Sparse,
    cooccurrence: Cooccurrence | KnownSums,
    pairs: int = 0,
    threads: int = 1,
    progress: Progress | None = None,
) -> pa.Table:
    """A batch of targets at a time. The threads share out its sums, and then its solving."""

    def solved(candidates: Candidates, triangles: Array, rows: slice) -> pa.Table:
        targets, sets, overlaps = some = Candidates(*(each[rows] for each in candidates))
        weights = solve(some, triangles[rows], problem.items, settings, cooccurrence.sums)
        scores = sharpened(weights, settings)
        kept = scores != 0
        targets = np.repeat(targets, kept.sum(axis=1))
        return _table(LINKS, sets[kept], targets, scores[kept], overlaps[kept])

    def of_batch(targets: Array) -> pa.Table:
        candidates = Candidates.of(nearest, targets, settings)
        work = partial(solved, candidates, cooccurrence.among(candidates.sets, threads))
        parts = (slice(at, at + TARGETS_A_TASK) for at in range(0, len(targets), TARGETS_A_TASK))
        solutions = together(threads, *(partial(work, rows) for rows in parts))
        return pa.concat_tables(solutions).combine_chunks()

    settings, tables = problem.settings, [_no_links()]
    for batch in (batches := [*_batches(nearest, settings, pairs)]):
        tables.append(of_batch(batch))
        if progress:
            progress(1 / len(batches))
    return pa.concat_tables(tables)


def _batches(nearest: Sparse, settings: Settings, pairs: int) -> Iterator[Array]:
    """Targets whose triangles there is room for. Those of one width waste none on padding.

    Each batch sums its candidates afresh, so targets that share many should be together too.
    """
    widths = np.diff(nearest.starts) + 1
    if not len(targets := np.flatnonzero(widths > 1).astype(np.int32)):
        return
    hubs = np.arange(len(widths))  # the most popular item near each
    hubs[targets] = np.minimum.reduceat(nearest.columns, nearest.starts[targets])
    if settings.candidates == "all":
        widths[:] = len(np.union1d(nearest.columns, targets))
    targets = targets[np.lexsort((hubs[targets], hubs[hubs[targets]], -widths[targets]))]
    while len(targets):
        batch, targets = np.split(targets, [room_for(widths[targets[0]], settings, pairs)])
        yield np.sort(batch)


def _no_links() -> pa.Table:
    return _table(LINKS, *(np.zeros(0, float if it == "score" else np.int32) for it in LINKS))


def blended(problem: Problem, pairs: pa.Table, weights: pa.Table) -> pa.Table:
    """Each set of links that counts, from the pairs and their weights."""
    history, weights = (
        _history(problem, pairs),
        weights.sort_by([(c, "ascending") for c in list(LINKS)[:2]]),
    )
    history.sort()
    signals, mix = Signals(history, _links_in(weights), problem.similar), problem.mix
    factors, k = signals.conversion(mix.conversion or 0), problem.settings.k
    to_new, from_new = signals.new_links(k if k != "all" else history.size)
    parts = [(TOGETHER, signals.weights, _array(weights, "overlap"), 0)]
    parts += [(TOGETHER, to_new, 0, 1), (TOGETHER, from_new, 0, 0)]
    counted = {link_set for link_set, event in mix.parts() if mix.strength(link_set, event)}
    parts += [(link_set, signals.further(link_set), 0, 0) for link_set in counted - {TOGETHER}]
    tables = []
    for link_set, links, overlap, reserved in parts:
        links = links if link_set == ITSELF else links.times(factors[links.targets])
        more = (np.full(len(links.scores), x, np.int32) for x in (overlap, link_set, reserved))
        tables.append(_table(BLENDED, *(c[links.scores > 0] for c in (*links, *more))))
    return pa.concat_tables(tables)


def _history(problem: Problem, pairs: pa.Table) -> History:
    names = pairs.column_names
    moments = _ranks(pairs["latest_at"]) if "latest_at" in names else None
    users, voters = _array(pairs, "user_number"), _array(pairs, "voter_number")
    ratings, kinds = (_array(pairs, c) if c in names else None for c in ("rating", "kinds"))
    return History(problem.items, users, voters, ratings, moments, problem.liked, kinds)


def _links_in(rows: pa.Table) -> Links:
    return Links(*(_array(rows, name) for name in ("voter_number", "item_number", "score")))


def _native_sums() -> Sums:
    from sqlsim.models.learned import native_sums  # which needs the fast extra

    return native_sums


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
    kind = np.float64 if name in ("rating", "score") else np.int32
    chunks = [to_numpy(chunk) for chunk in rows[name].chunks if len(chunk)]
    return np.concatenate([np.empty(0, kind), *chunks], dtype=kind)


def _table(names: Iterable[str], *columns: Array) -> pa.Table:
    return pa.Table.from_arrays(list(map(to_arrow, columns)), list(names))
