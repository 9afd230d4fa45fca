"""Where a recommender's steps run, and their rows are kept: in this process, or on Spark."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from functools import partial
from operator import methodcaller
from typing import TYPE_CHECKING, Any, cast

import pyarrow as pa

from sqlsim.errors import Error
from sqlsim.kernel import readiness
from sqlsim.models.learned.description import Learned
from sqlsim.models.learned.learner import Brief, Learner
from sqlsim.models.learned.settings import Settings, Strengths
from sqlsim.models.metric.definition import Definition, define
from sqlsim.models.model import Fit
from sqlsim.progress import progress
from sqlsim.query.plans import Plan, SimilarityPlan
from sqlsim.query.templates import ROOT
from sqlsim.routes.choosing import FEW_RATINGS
from sqlsim.routes.database import Route
from sqlsim.routes.sql import SqlRoute
from sqlsim.source.dataset import Dataset
from sqlsim.source.ids import Ids
from sqlsim.source.schema import Schema
from sqlsim.source.snapshot import Snapshot

if TYPE_CHECKING:
    from sqlsim.engines.spark import Spark

NEARNESS = ROOT / "sql" / "nearness.sql"
NUMPY_SECONDS = 2e-5  # that a pair costs without machine code, roughly


class Workshop(ABC):
    """Holds the stages of sql/learn.sql, each under its name for the next to read."""

    def __init__(self, route: Route, settings: Settings) -> None:
        self.route, self.place, self.liked = route, route.data, route.data.liked()
        self._names = {"liked": self.liked, "learned": Strengths(memory=settings.memory)}
        self.tables: dict[str, str] = {}  # by the stage that each holds
        self._scratch = ExitStack()

    def close(self) -> None:
        self._scratch.close()

    def sql(self, file: str, by_event: bool = False, source: str = "", **planned: Any) -> str:
        """`source` is a query to read in place of the source's rows."""
        tables = self.tables | ({"source": f"({source})"} if source else {})
        place = self.place.events() if by_event and isinstance(self.place, Snapshot) else self.place
        return place.sql(file, Plan("items", tables=tables), **self._names | planned)

    def name(self, stage: str, sql: str) -> None:
        self.tables[stage] = f"({sql})"

    def keep(self, stage: str, sql: str | None = None) -> None:
        self.tables[stage] = self._table(stage, sql or self.sql(f"learn.{stage}"))

    def keep_large(self, stage: str) -> None:
        """For a stage with a row for each pair."""
        self.keep(stage)

    def _bare(self, stage: str) -> Dataset:
        """The pairs that a learner may see, as a source for any metric."""
        unseen = " WHERE held = 0" if stage == "trial" else ""
        user, item = (Ids(f"{side}_number", kind="integer") for side in ("user", "item"))
        relation = f"(SELECT user_number, item_number FROM {self.tables[stage]}{unseen})"
        schema = Schema(relation, None, user, item, "pairs", None, None, "mean", None)
        return Dataset(self.place.db, replace(schema, unique=True, clean=True))

    @abstractmethod
    def _table(self, stage: str, sql: str) -> str:
        """The name of a table of a query's rows."""

    @abstractmethod
    def choose(self, brief: Brief, free: set[str]) -> Settings:
        """By the stage `trial`."""

    @abstractmethod
    def learn(self, brief: Brief) -> Strengths:
        """Make the stage `learned` from the stage `pairs`."""

    @abstractmethod
    def fit(self, model: Learned) -> Fit:
        """The two tables, from the stage `learned`."""


def _nearness(brief: Brief) -> tuple[Definition, int]:
    """The metric that picks an item's candidates, and how many it picks."""
    metric = define(NEARNESS, "items", "pairs", {"damping": brief.settings.damping})
    return metric, brief.settings.candidates_among(brief.size)


class InMemory(Workshop):
    route: SqlRoute
    place: Snapshot

    def __init__(self, route: Route, settings: Settings) -> None:
        super().__init__(route, settings)
        self._rows: dict[str, pa.Table] = {}

    def keep_large(self, stage: str) -> None:
        """Joining again is quick, and a second copy of the ratings might not fit."""
        self.name(stage, self.sql(f"learn.{stage}"))

    def _table(self, stage: str, sql: str) -> str:
        return self._registered(stage, self.place.db.export(sql))

    def _registered(self, stage: str, rows: pa.Table) -> str:
        self._rows[stage] = rows
        self.place.db.register(name := f"learning_{stage}", rows)
        self._scratch.callback(self._forget, stage)
        return name

    def _forget(self, stage: str) -> None:
        if self._rows.pop(stage, None) is not None:
            self.place.db.rows(f"DROP VIEW learning_{stage}")

    def _nearest(self, stage: str, brief: Brief) -> pa.Table:
        metric, count = _nearness(brief)
        with closing(Snapshot(self._bare(stage))) as pairs:
            return type(self.route)(pairs).scorer(metric).best(count, option="candidates")

    def _learner(self, rows: pa.Table, nearest: pa.Table, brief: Brief) -> Learner:
        return Learner.of(rows, nearest, brief._replace(native=self.route.name == "kernel"))

    def choose(self, brief: Brief, free: set[str]) -> Settings:
        rows, nearest = self._rows["trial"], self._nearest("trial", brief)
        with ThreadPoolExecutor(1) as meanwhile:  # choosing keeps only one core busy
            choice = meanwhile.submit(lambda: self._learner(rows, nearest, brief).chosen(free))
            self._rows["nearest"] = self._nearest("pairs", brief)
            return choice.result()

    def learn(self, brief: Brief) -> Strengths:
        nearest = self._rows.get("nearest") or self._nearest("pairs", brief)
        for stage in ("timeline", "trial"):
            self._forget(stage)
        pairs = self.sql("learn.pairs")
        learner = self._learner(self.place.db.export(pairs), nearest, brief)
        with progress("Learning", 1) as advance:
            links = learner.links(threads=self.place.threads, progress=advance)
        self.tables["learned"] = self._registered("learned", links)
        return learner.voting()

    def fit(self, model: Learned) -> Fit:
        export = self.place.db.export
        lists = export(f"{self.sql('learn.links', k=model.k)} ORDER BY id, rank")
        items = export(f"{self.sql('learn.items', learned=model.learned)} ORDER BY rank")
        return Fit(model, lists, items, self.liked)


class InExecutors(Workshop):
    """Each task holds the pairs as arrays, and solves for its share of the items."""

    def __init__(self, route: Route, settings: Settings) -> None:
        if route.data.db.copies_out:
            raise Error(
                "A recommender is learned from a copy of the ratings, which these cannot have."
                " Give the users ids of one type, and the items too."
            )
        super().__init__(route, settings)
        self._spark = cast("Spark", route.data.db)

    def _table(self, stage: str, sql: str) -> str:
        return self._scratch.enter_context(self._spark.computed(sql))

    def _inputs(self, stage: str, brief: Brief) -> tuple[str, str]:
        (metric, count), pairs = _nearness(brief), self._bare(stage)
        plan = pairs.each_pair_once(SimilarityPlan("items", metric.formula, k=count))
        return self.tables[stage], self._table("nearest", pairs.sql("neighbours", plan))

    def _answer(self, step: Callable[[Learner], Any], brief: Brief, inputs: tuple[str, str]) -> Any:
        work = partial(_as_json, step, brief)
        with self._spark.mapped(work, *inputs, columns="answer string", tasks=1) as table:
            return json.loads(self._spark.value(f"SELECT max(answer) FROM {table}") or "{}")

    def choose(self, brief: Brief, free: set[str]) -> Settings:
        step = methodcaller("chosen", free)
        return Settings.named(**self._answer(step, brief, self._inputs("trial", brief)))

    def learn(self, brief: Brief) -> Strengths:
        inputs = self._inputs("pairs", brief)
        columns = "source int, target int, score double, overlap int"
        links = self._spark.mapped(partial(_share_of_links, brief), *inputs, columns=columns)
        self.tables["learned"] = self._scratch.enter_context(links)
        if not (brief.settings.blend or brief.settings.emphasis):
            return Strengths(memory=brief.settings.memory)
        return Strengths(**self._answer(Learner.voting, brief, inputs))

    def fit(self, model: Learned) -> Fit:
        lists = self.sql("learn.links", k=model.k)
        items = self.sql("learn.items", learned=model.learned)
        return Fit(model, lists, items, self.liked)


def _in_executor(brief: Brief, pairs: pa.Table, nearest: pa.Table) -> Learner:
    repays = len(pairs) >= FEW_RATINGS and len(pairs) * NUMPY_SECONDS > readiness.start_seconds()
    native = repays and not readiness.obstacle()
    return Learner.of(pairs, nearest, brief._replace(native=native))


def _as_json(step: Callable[[Learner], Any], brief: Brief, _: slice, *rows: pa.Table) -> pa.Table:
    return pa.table({"answer": [json.dumps(asdict(step(_in_executor(brief, *rows))))]})


def _share_of_links(brief: Brief, share: slice, *rows: pa.Table) -> pa.Table:
    return _in_executor(brief, *rows).links(share)
