"""Fit a recommender. The steps of sql/learn.sql prepare the rows, and a `Learner` solves.

ratings -> pairs -> a sample, part of it held out -> nearest voters -> Learner -> settings
                `-> nearest voters -> Learner -> links and items
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from math import ceil

from sqlsim.build.solvers import InProcess, OnSpark, solver_for
from sqlsim.errors import Error, Option
from sqlsim.models.learned.choosing import LADDERS, MOST_TARGETS
from sqlsim.models.learned.description import SKETCH_SIZE, Choice, Learned
from sqlsim.models.learned.learner import Problem
from sqlsim.models.learned.settings import MOST_CANDIDATES, Settings, Strengths
from sqlsim.models.model import Fit
from sqlsim.query.plans import Plan
from sqlsim.routes.database import Route
from sqlsim.source.dataset import Dataset

FEWEST_PAIRS, MOST_PAIRS = 1_000, 2_000_000  # to choose settings on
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
        solver, steps = solver_for(route, scratch), Steps(data, scratch, liked=liked, timed=timed)
        for step in ("outsized", "catalogue", "users"):
            steps.keep(step)
        [(items, liked_items, pairs, leading)] = data.db.rows(steps.sql("sizes", k=MOST_TARGETS))
        _refuse_too_many(given, liked_items)
        steps.tables["pairs"] = solver.pairs(steps.sql("pairs"))

        has_long_tail = leading < LONG_TAIL * pairs
        settings = usable.completed(data.schema.kind, timed, has_long_tail)
        free = LADDERS.keys() & settings.given().keys() - given.given().keys()
        if has_long_tail:  # choosing looks at the leading items, and would fit the weights to them
            free -= {"penalty", "relative_penalty", "sharpness"}
        problem = Problem(voters=items, targets=items, liked=liked, settings=settings)
        choice = Choice(given, frozenset(data.db.value(steps.sql("sketch", k=SKETCH_SIZE)) or ()))
        has_same_settings = model.parameters.keys() == settings.given().keys()
        if last and has_same_settings and last.stands_for(choice.sketch):
            settings, choice = model.settings, last
        elif free and pairs >= FEWEST_PAIRS:
            settings = _chosen(solver, steps, problem, free, ceil(pairs / MOST_PAIRS))

        solved = solver.solve(problem._replace(settings=settings), steps.tables["pairs"])
        steps.tables["weights"], steps.tables["trends"] = solved
        numbers = next(iter(data.db.rows(steps.sql("strengths"))), ())
        events = solver.events()
        habit = 0.0 if events.schema.unique else events.rows("habits.habit")[0][0]
        strengths = replace(Strengths(liked, *numbers), memory=settings.memory, habit=habit)
        yield Fit(
            Learned(settings, strengths, choice),
            solver.ordered(steps.sql("links", k=model.k), "id, rank"),
            solver.ordered(steps.sql("items"), "rank"),
            liked,
            data.db.rows(steps.sql("outsized")),
        )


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
    solver: InProcess | OnSpark, steps: Steps, problem: Problem, free: set[str], one_user_in: int
) -> Settings:
    with ExitStack() as scratch:
        sample = Steps(solver.events(), scratch, **steps.names, one_user_in=one_user_in)
        sample.tables |= steps.tables
        if timed := problem.settings.needs_time:
            sample.tables["source"] = f"({sample.sql('events')})"
            sample.keep("timeline")
        sample.keep("trial", sample.sql("held_by_time" if timed else "held_at_random"))
        return solver.choose(problem, free, sample.tables["trial"], steps.tables["pairs"])
