"""Where a `Learner` runs: in this process, or in Spark's executors. Both take tables of pairs."""

from __future__ import annotations

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING, cast

import pyarrow as pa

from sqlsim.build.likeness import numbered
from sqlsim.errors import Error
from sqlsim.kernel import readiness
from sqlsim.models.learned.learner import ITEMS, LINKS, Learner, Problem
from sqlsim.models.learned.mix import Mix
from sqlsim.models.learned.settings import Settings
from sqlsim.models.metric.definition import Definition, define
from sqlsim.progress import progress
from sqlsim.query.plans import SimilarityPlan
from sqlsim.query.templates import ROOT
from sqlsim.routes.choosing import FEW_RATINGS
from sqlsim.routes.database import Route
from sqlsim.routes.sql import SqlRoute
from sqlsim.source.dataset import Dataset
from sqlsim.source.snapshot import Snapshot

if TYPE_CHECKING:
    from sqlsim.engines.spark import Spark

Work = Callable[..., pa.Table]
NEARNESS = ROOT / "sql" / "nearness.sql"
NUMPY_SECONDS = 2e-5  # that a pair costs without machine code, roughly


def solver_for(route: Route, scratch: ExitStack) -> InProcess | OnSpark:
    """Its tables last until `scratch` is closed."""
    return (OnSpark if route.name == "database" else InProcess)(route, scratch)


class InProcess:
    def __init__(self, route: Route, scratch: ExitStack) -> None:
        self._route, self._db, self._scratch = cast(SqlRoute, route), route.data.db, scratch
        self._candidates: dict[str, pa.Table] = {}  # by the table of pairs

    def events(self) -> Dataset:
        return self._route.data.events()

    def pairs(self, sql: str) -> str:
        """Joining again is quick, and a second copy of the ratings might not fit."""
        return f"({sql})"

    def ordered(self, sql: str, columns: str) -> pa.Table:
        return self._db.export(f"{sql} ORDER BY {columns}")

    def fetched(self, sql: str) -> pa.Table:
        return self._db.export(sql)

    def choose(self, problem: Problem, free: set[str], trial: str, pairs: str) -> Problem:
        learner = self._learner(problem, trial, self._nearest(problem, f"{trial} WHERE held = 0"))
        with ThreadPoolExecutor(1) as meanwhile:  # choosing keeps only one core busy
            choice = meanwhile.submit(learner.chosen, free)
            self._candidates[pairs] = self._nearest(problem, pairs)
            return choice.result()

    def solve(self, problem: Problem, pairs: str) -> tuple[str, str]:
        """The tables of links and of items."""
        nearest = self._candidates.pop(pairs, None) or self._nearest(problem, pairs)
        learner = self._learner(problem, pairs, nearest)
        with progress("Learning", 1) as advance:
            links = learner.links(threads=self._route.data.threads, progress=advance)
        return self._table("learned_links", links), self._table("learned_items", learner.items())

    def apply(self, work: Work, inputs: tuple[str, str], columns: dict[str, str]) -> str:
        """The table that `work` makes of two others."""
        rows = (self._db.export(f"FROM {each}") for each in inputs)
        return self._table("applied", work(slice(None), *rows))

    def _table(self, name: str, rows: pa.Table) -> str:
        self._route.data.db.register(name, rows)
        self._scratch.callback(self._db.rows, f"DROP VIEW {name}")
        return name

    def _nearest(self, problem: Problem, pairs: str) -> pa.Table:
        metric, k = _nearness(problem), problem.settings.most_candidates
        with closing(Snapshot(numbered(self._db, pairs))) as data:
            return type(self._route)(data).scorer(metric).best(k, option="candidates")

    def _learner(self, problem: Problem, pairs: str, nearest: pa.Table) -> Learner:
        rows = self._db.export(f"FROM {pairs}")
        return Learner.of(problem, rows, nearest, native=self._route.name == "kernel")


class OnSpark:
    """Each task holds the pairs as arrays, and solves for its share of the targets."""

    def __init__(self, route: Route, scratch: ExitStack) -> None:
        if route.data.db.copies_out:
            raise Error(
                "A recommender is learned from a copy of the ratings, which these cannot have."
                " Give the users ids of one type, and the items too."
            )
        self._route, self._db, self._scratch = route, cast("Spark", route.data.db), scratch

    def events(self) -> Dataset:
        return self._route.data

    def pairs(self, sql: str) -> str:
        return self._scratch.enter_context(self._db.computed(sql))

    def ordered(self, sql: str, columns: str) -> str:
        """Its tables have no order."""
        return sql

    def fetched(self, sql: str) -> pa.Table:
        with self._db.driver() as spark:
            return spark.sql(sql).toArrow()

    def choose(self, problem: Problem, free: set[str], trial: str, pairs: str) -> Problem:
        inputs = trial, self._nearest(problem, f"{trial} WHERE held = 0")
        chosen = self.apply(partial(_chosen, problem, free), inputs, {"settings": "string"})
        if not (text := self._db.value(f"SELECT max(settings) FROM {chosen}")):
            return problem
        settings, mix = json.loads(text)
        return problem._replace(settings=Settings.named(**settings), mix=Mix.from_json(mix))

    def apply(self, work: Work, inputs: tuple[str, str], columns: dict[str, str]) -> str:
        return self._mapped(work, inputs, columns, tasks=1)

    def solve(self, problem: Problem, pairs: str) -> tuple[str, str]:
        inputs = pairs, self._nearest(problem, pairs)
        return (
            self._mapped(partial(_links, problem), inputs, LINKS, tasks=0),
            self._mapped(partial(_items, problem), inputs, ITEMS, tasks=1),
        )

    def _nearest(self, problem: Problem, pairs: str) -> str:
        data, formula = numbered(self._db, pairs), _nearness(problem).formula
        plan = SimilarityPlan("items", formula, k=problem.settings.most_candidates)
        return self.pairs(data.sql("neighbours", data.each_pair_once(plan)))

    def _mapped(
        self, work: Work, inputs: tuple[str, str], columns: dict[str, str], tasks: int
    ) -> str:
        declared = ", ".join(map(" ".join, columns.items()))
        return self._scratch.enter_context(self._db.mapped(work, *inputs, declared, tasks))


def _nearness(problem: Problem) -> Definition:
    """The metric that picks a target's candidates."""
    return define(NEARNESS, "items", "pairs", {"damping": problem.settings.damping})


def _in_executor(problem: Problem, pairs: pa.Table, nearest: pa.Table) -> Learner:
    repays = len(pairs) >= FEW_RATINGS and len(pairs) * NUMPY_SECONDS > readiness.start_seconds()
    return Learner.of(problem, pairs, nearest, native=repays and not readiness.obstacle())


def _chosen(problem: Problem, free: set[str], _: slice, *rows: pa.Table) -> pa.Table:
    chosen = _in_executor(problem, *rows).chosen(free)
    return pa.table({"settings": [json.dumps([chosen.settings.given(), chosen.mix.to_json()])]})


def _links(problem: Problem, share: slice, *rows: pa.Table) -> pa.Table:
    return _in_executor(problem, *rows).links(share)


def _items(problem: Problem, _: slice, *rows: pa.Table) -> pa.Table:
    return _in_executor(problem, *rows).items()
