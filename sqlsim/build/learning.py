"""Fit a recommender. The steps of sql/learn.sql prepare the rows, and a `Learner` solves.

ratings -> pairs -> a sample, part of it held out -> nearest voters -> Learner -> settings, mix
                `-> nearest voters -> Learner -> weights and items -> each signal's links
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from math import ceil

import pyarrow as pa

from sqlsim.build.likeness import look_alikes
from sqlsim.build.solvers import InProcess, OnSpark, solver_for
from sqlsim.errors import Error, Option
from sqlsim.models.learned.choosing import LADDERS, MOST_TARGETS
from sqlsim.models.learned.description import SKETCH_SIZE, Choice, Learned
from sqlsim.models.learned.learner import BLENDED, Problem, blended
from sqlsim.models.learned.mix import Mix
from sqlsim.models.learned.settings import MOST_CANDIDATES, Settings, Strengths
from sqlsim.models.model import Fit
from sqlsim.query.plans import Plan
from sqlsim.routes.database import Route
from sqlsim.source.dataset import Dataset
from sqlsim.source.inputs import words_of
from sqlsim.source.snapshot import Snapshot

FEWEST_PAIRS, MOST_PAIRS = 1_000, 2_000_000  # to choose settings on
FEWEST_TO_MIX = 150  # pairs, to choose how much each signal counts
MOST_KINDS = 8  # of event, besides the goal
LONG_TAIL = 1 / 4  # of the pairs: a catalogue has one if its leading items have fewer


class Steps:
    """Those of learn.sql. Each reads the tables that have been kept of earlier ones."""

    def __init__(self, data: Dataset, scratch: ExitStack, **names: object) -> None:
        self.data, self.scratch, self.names = data, scratch, names
        self.tables: dict[str, str] = {}

    def sql(self, step: str, **names: object) -> str:
        plan = Plan("items", tables=self.tables)
        return self.data.sql(f"learn.{step}", plan, **self.names, **names)

    def keep(self, step: str, sql: str = "") -> None:
        self.tables[step] = self.scratch.enter_context(self.data.db.computed(sql or self.sql(step)))


@contextmanager
def learn(route: Route, model: Learned) -> Iterator[Fit]:
    data, last = route.data, model.choice
    given = last.given if last else model.settings
    timed, liked = _has_times(data, given), data.liked()
    usable = given if timed else given.without_time()  # the rest wait until there are times
    with ExitStack() as scratch:
        solver, words = solver_for(route, scratch), _words(data)
        named = data.rows("learn.kinds", Plan("items"), k=MOST_KINDS) if data.schema.event else []
        kinds = sorted(kind for (kind,) in named)
        steps = Steps(data, scratch, liked=liked, timed=timed, kinds=kinds, described=bool(words))
        steps.tables |= {"words": words} if words else {}
        for step in (*["met"] * bool(kinds), "outsized", "catalogue", "users"):
            steps.keep(step)
        [(items, liked_items, pairs, leading)] = data.db.rows(steps.sql("sizes", k=MOST_TARGETS))
        _refuse_too_many(given, liked_items)
        steps.tables["pairs"] = solver.pairs(steps.sql("pairs"))

        has_long_tail = leading < LONG_TAIL * pairs
        settings = usable.completed(data.schema.kind, timed, has_long_tail)
        free = LADDERS.keys() & settings.given().keys() - given.given().keys()
        if has_long_tail:  # choosing looks at the leading items, and would fit the weights to them
            free -= {"penalty", "relative_penalty", "sharpness"}
        mix = Mix.usual(kinds, timed, bool(words))
        problem = Problem(items, liked, settings, mix)
        if words:
            similar = look_alikes(solver.fetched(steps.sql("numbered_words")), route.name)
            problem = problem._replace(similar=similar)
        choice = Choice(given, frozenset(data.db.value(steps.sql("sketch", k=SKETCH_SIZE)) or ()))
        has_same_settings = model.parameters.keys() == settings.given().keys()
        every_pair = _with_hints(steps, kinds)
        if last and has_same_settings and mix.is_like(model.mix) and last.stands_for(choice.sketch):
            problem, choice = problem._replace(settings=model.settings, mix=model.mix or mix), last
        elif (free and pairs >= FEWEST_PAIRS) or (mix != Mix() and pairs >= FEWEST_TO_MIX):
            free = free if pairs >= FEWEST_PAIRS else set()
            size = data.db.value(f"SELECT count(*) FROM {every_pair}") if kinds else pairs
            problem = _chosen(solver, steps, problem, free, every_pair, ceil(size / MOST_PAIRS))
        settings, mix = problem.settings, problem.mix
        if (counted := [kind.event for kind in mix.kinds if kind.worth]) != kinds:
            every_pair = _with_hints(steps, counted)

        steps.tables["weights"], steps.tables["trends"] = solver.solve(problem, every_pair)
        if kinds or words or mix.follows:
            inputs = every_pair, steps.tables["weights"]
            steps.tables["blended"] = solver.apply(partial(blended, problem), inputs, BLENDED)
        # Printed SQL names its tables, so they are there before any signal counts, and stay.
        has_signals = mix != Mix() or data.schema.event or model.mix
        numbers = next(iter(data.db.rows(steps.sql("strengths"))), ())
        events = solver.events()
        habit = 0.0 if events.schema.unique else events.rows("habits.habit")[0][0]
        strengths = replace(Strengths(liked, *numbers), memory=settings.memory, habit=habit)

        def links(voters: str) -> str:
            return steps.sql("links", k=model.k, voters=voters)

        fit = Fit(
            Learned(settings, strengths, choice, mix if has_signals else None),
            solver.by_voter(links, steps.tables["catalogue"], items),
            solver.ordered(steps.sql("items"), "rank"),
            liked,
            data.db.rows(steps.sql("outsized")),
            solver.ordered(steps.sql("further"), "1, 2, 3") if has_signals else None,
        )
        if not isinstance(fit.links, str):  # its rows are in hand, and the working is as large
            scratch.close()
            pa.default_memory_pool().release_unused()
        yield fit


def _words(data: Dataset) -> str | None:
    """A query of the items' words, in the same database."""
    if isinstance(data, Snapshot):
        return "(SELECT id AS word, rater AS item FROM words)" if data.described else None
    words = words_of(data)
    return words.schema.relation if words else None


def _with_hints(steps: Steps, counted: list[str]) -> str:
    """A table of the pairs, and of those that have only these kinds of event."""
    if not counted:
        return steps.tables["pairs"]
    steps.keep("with_hints", steps.sql("with_hints", counted=counted, one_user_in=None))
    return steps.tables.pop("with_hints")


def _has_times(data: Dataset, given: Settings) -> bool:
    """Whoever gives a setting of the trend wants it, however few the times."""
    if not data.schema.time:
        return False
    if given.needs_time:
        return data.has_rows(where="rated_at IS NOT NULL")
    return bool(data.rows("learn.has_times"))


def _refuse_too_many(settings: Settings, items: int) -> None:
    if settings.candidates == "all" and items > MOST_CANDIDATES:
        raise Error(
            Option("candidates", "all"),
            f" is for up to {MOST_CANDIDATES:,} items, and there are {items:,}. Give a number.",
        )


def _chosen(
    solver: InProcess | OnSpark,
    steps: Steps,
    problem: Problem,
    free: set[str],
    pairs: str,
    one_user_in: int,
) -> Problem:
    with ExitStack() as scratch:
        sample = Steps(solver.events(), scratch, **steps.names, one_user_in=one_user_in)
        sample.tables |= steps.tables
        if timed := problem.settings.needs_time:
            sample.tables["source"] = f"({sample.sql('events')})"
            sample.keep("timeline")
        sample.keep("trial", sample.sql("held_by_time" if timed else "held_at_random"))
        if kinds := [kind.event for kind in problem.mix.kinds]:
            sample.keep("trial", sample.sql("with_hints", counted=kinds))
        return solver.choose(problem, free, sample.tables["trial"], pairs)
