"""Where a `Learner` runs: in this process, or in Spark's executors. Both take tables of pairs."""

from __future__ import annotations

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

import pyarrow as pa

from sqlsim.build.likeness import numbered
from sqlsim.errors import Error
from sqlsim.kernel import readiness
from sqlsim.models.learned.history import LESSER
from sqlsim.models.learned.learner import ITEMS, LINKS, Learner, Problem, links_from_sums
from sqlsim.models.learned.mix import Mix
from sqlsim.models.learned.settings import Settings
from sqlsim.models.learned.weights import room_for
from sqlsim.models.metric.definition import Definition, define
from sqlsim.progress import progress
from sqlsim.query.plans import Plan, SimilarityPlan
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
MOST_PAIRS_HELD = 20_000_000  # by the Spark task that finds the trend: about 2 GB
VOTERS_AT_ONCE = 50_000
MOST_BLOCKS = 10  # of voters. Each scans all the links
NUMPY_SECONDS = 2e-5  # that a pair costs without machine code, roughly


def solver_for(route: Route, scratch: ExitStack) -> InProcess | OnSpark:
    """Its tables last until `scratch` is closed."""
    return (OnSpark if route.name == "database" else InProcess)(route, scratch)


class InProcess:
    def __init__(self, route: Route, scratch: ExitStack) -> None:
        self._route, self._db, self._scratch = cast(SqlRoute, route), route.data.db, scratch
        self._ready: dict[str, Learner] = {}  # by the table of pairs

    def events(self) -> Dataset:
        return self._route.data.events()

    def pairs(self, sql: str) -> str:
        """Joining again is quick, and a second copy of the ratings might not fit."""
        return f"({sql})"

    def by_voter(self, query: Callable[[str], str], catalogue: str, items: int) -> pa.Table:
        """Links in order, a block of voters at a time: ranking them all would take gigabytes."""
        voters = max(VOTERS_AT_ONCE, items // MOST_BLOCKS + 1)
        ordered = f"SELECT item_number FROM {catalogue} ORDER BY item_id ASC LIMIT {voters}"
        blocks = (f"IN ({ordered} OFFSET {at})" for at in range(0, items or 1, voters))
        return pa.concat_tables(self.ordered(query(block), "id, rank") for block in blocks)

    def ordered(self, sql: str, columns: str) -> pa.Table:
        return self._db.export(f"{sql} ORDER BY {columns}")

    def fetched(self, sql: str) -> pa.Table:
        return self._db.export(sql)

    def choose(self, problem: Problem, free: set[str], trial: str, pairs: str) -> Problem:
        learner = self._learner(problem, trial, f"{trial} WHERE held = 0")
        with ThreadPoolExecutor(1) as meanwhile:  # choosing keeps only one core busy
            choice = meanwhile.submit(learner.chosen, free)
            self._ready[pairs] = self._learner(problem, pairs, pairs)
            return choice.result()

    def solve(self, problem: Problem, pairs: str) -> tuple[str, str]:
        """The tables of links and of items."""
        learner = self._ready.pop(pairs, None) or self._learner(problem, pairs, pairs)
        learner = replace(learner, problem=problem)  # choosing changes no candidates
        with progress("Learning", 1) as advance:
            links = learner.links(threads=self._route.data.threads, progress=advance)
        return self._table("learned_links", links), self._table("learned_items", learner.items())

    def apply(self, work: Work, inputs: tuple[str, str], columns: dict[str, str]) -> str:
        """The table that `work` makes of two others."""
        rows = (self._db.export(f"FROM {each}") for each in inputs)
        return self._table("applied", work(*rows))

    def _table(self, name: str, rows: pa.Table) -> str:
        self._route.data.db.register(name, rows)
        self._scratch.callback(self._db.rows, f"DROP VIEW {name}")
        return name

    def _nearest(self, problem: Problem, pairs: str) -> pa.Table:
        metric, k = _nearness(problem), problem.settings.most_candidates
        with closing(Snapshot(numbered(self._db, pairs))) as data:
            return type(self._route)(data).scorer(metric).best(k, option="candidates")

    def _learner(self, problem: Problem, pairs: str, seen: str) -> Learner:
        """Its candidates come from the pairs that it may see."""
        nearest, rows = self._nearest(problem, seen), self._db.export(f"FROM {pairs}")
        return Learner.of(problem, rows, nearest, native=self._route.name == "kernel")


class OnSpark:
    """Spark SQL makes the sums, and each task solves for its share of the targets."""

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

    def by_voter(self, query: Callable[[str], str], catalogue: str, items: int) -> str:
        return query("IS NOT NULL")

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
        """In one task, from the pairs of as many users as it has room for."""
        one_in = self._db.value(f"SELECT count(*) FROM {inputs[0]}") // MOST_PAIRS_HELD + 1
        pairs = f"SELECT *, 0 AS task FROM {inputs[0]} WHERE user_number % {one_in} = 0"
        # A task with no rows would not run, so an empty table sends one of NULLs.
        other = f"SELECT * FROM (SELECT 0 AS task) LEFT JOIN {inputs[1]} ON true"
        return self._mapped(partial(_without_nulls, work), (pairs, other), columns, 1)

    def solve(self, problem: Problem, pairs: str) -> tuple[str, str]:
        nearest = self._nearest(problem, pairs)
        trends = self.apply(partial(_items, problem), (pairs, nearest), ITEMS)
        room = room_for(problem.items, problem.settings) / 4  # as the sums come with their keys
        tasks = self._db.whole_rounds(problem.items / room)
        if problem.settings.candidates == "all":  # every target needs every sum
            tasks = 1
        inputs = shares(self._route.data, problem, tasks, pairs, nearest, trends)
        return self._mapped(partial(links_from_sums, problem), inputs, LINKS, tasks), trends

    def _nearest(self, problem: Problem, pairs: str) -> str:
        data, formula = numbered(self._db, pairs), _nearness(problem).formula
        plan = SimilarityPlan("items", formula, k=problem.settings.most_candidates)
        return self.pairs(data.sql("neighbours", data.each_pair_once(plan)))

    def _mapped(
        self, work: Work, inputs: tuple[str, str], columns: dict[str, str], tasks: int
    ) -> str:
        declared = ", ".join(map(" ".join, columns.items()))
        return self._scratch.enter_context(self._db.mapped(work, *inputs, declared, tasks))


def shares(
    data: Dataset, problem: Problem, tasks: int, pairs: str, nearest: str, trends: str
) -> tuple[str, str]:
    """Queries of each task's targets with their candidates, and of the sums among those."""

    def sql(step: str) -> str:
        return data.sql(f"shares.{step}", Plan("items", tables=tables), **names)

    lesser = LESSER if "kinds" in data.db.columns(pairs) else None
    names = {"tasks": tasks, "damping": problem.settings.damping, "lesser": lesser}
    names["among_all"] = problem.settings.candidates == "all"
    tables = {"numbered": pairs, "nearest": nearest, "trends": trends}
    rows, formula = numbered(data.db, pairs), _nearness(problem).formula
    join = SimilarityPlan("items", formula, tables={"values": f"({sql('amounts')})"})
    tables["products"] = f"({rows.sql('pairs', rows.each_pair_once(join))})"
    return sql("candidates"), sql("sums")


def _nearness(problem: Problem) -> Definition:
    """The metric that picks a target's candidates."""
    return define(NEARNESS, "items", "pairs", {"damping": problem.settings.damping})


def _in_executor(problem: Problem, pairs: pa.Table, nearest: pa.Table) -> Learner:
    repays = len(pairs) >= FEW_RATINGS and len(pairs) * NUMPY_SECONDS > readiness.start_seconds()
    return Learner.of(problem, pairs, nearest, native=repays and not readiness.obstacle())


def _without_nulls(work: Work, pairs: pa.Table, other: pa.Table) -> pa.Table:
    return work(pairs, other.drop_null())


def _chosen(problem: Problem, free: set[str], *rows: pa.Table) -> pa.Table:
    chosen = _in_executor(problem, *rows).chosen(free)
    return pa.table({"settings": [json.dumps([chosen.settings.given(), chosen.mix.to_json()])]})


def _items(problem: Problem, *rows: pa.Table) -> pa.Table:
    return _in_executor(problem, *rows).items()
