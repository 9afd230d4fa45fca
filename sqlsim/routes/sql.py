"""Plain SQL on a snapshot, a block of bounded size at a time."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import ClassVar, cast

import pyarrow as pa

from sqlsim.engines.base import Row
from sqlsim.models.model import Fit, Model
from sqlsim.progress import progress
from sqlsim.query.plans import ListPlan, Plan, PredictionPlan, SimilarityPlan, Tables
from sqlsim.routes.database import Blocks, Route, RouteName
from sqlsim.routes.ordered_scorer import OrderedScorer
from sqlsim.routes.scorer import Scorer
from sqlsim.routes.sql_scorer import SqlScorer
from sqlsim.source.dataset import Dataset
from sqlsim.source.snapshot import Snapshot

FEW_SEEDS = 1000  # more are served by copying the whole of a stored table
NO_OPINIONS = "SELECT id, rater, 0e0 AS weighted, 0e0 AS weight, 0 AS support FROM requests LIMIT 0"


class SqlRoute(Route):
    name: ClassVar[RouteName] = "sql"
    scorer_type: ClassVar[type[Scorer]] = SqlScorer
    data: Snapshot

    def scorer(self, model: Model) -> Scorer:
        """It lasts until the snapshot is asked for another, whose tables replace its own."""
        of, formula = model.of, model.formula
        assert formula
        key = of, repr(formula), self.name
        data = cast(Snapshot, self.compared(model))
        kind = OrderedScorer if formula.within else self.scorer_type
        return data.keep("scorer", key, lambda: kind(data, of, formula))

    def result(self, queries: Iterable[str]) -> pa.Table:
        return pa.concat_tables(map(self.data.db.export, queries), promote_options="permissive")

    def constants(self, step: str, plan: Plan) -> pa.Table:
        with self.data.aside() as (data, _):
            return data.export(step, plan)

    def log(self) -> str | None:
        events = self.data.events()
        return None if events is self.data else events.sql("source", Plan("items"))

    def liked(self) -> float | None:
        return self.data.liked()

    def neighbours(self, model: Model, k: int, seeds: str | None) -> Tables:
        scorer = self.scorer(model)
        ids = scorer.ids(seeds, self.data.db) if seeds else None
        return self.given(model.of, neighbours=scorer.best(k, ids))

    def all_neighbours(self, model: Model, seeds: str) -> Iterator[tuple[str, Tables]]:
        scorer = self.scorer(model)
        for block in scorer.whole_lists(scorer.ids(seeds, self.data.db)):
            self.data.db.register("block", block)
            yield "IN (SELECT id FROM block)", {"neighbours": "block"}

    def stored(self, origin: Dataset, plan: SimilarityPlan) -> Tables:
        if plan.seeds:
            known = self.data.sql("checks.known_ids", Plan(plan.of), ids=plan.seeds)
            ids = [each for (each,) in self.data.db.rows(f"{known} LIMIT {FEW_SEEDS}")]
            plan = replace(plan, seeds=origin.one_of(ids) if len(ids) < FEW_SEEDS else None)
        found = {"neighbours": origin.export("stored.lists", plan)}
        for step in plan.tables.keys() & {"items", "further"}:
            found[step] = origin.export(step, plan)
        return self.given(plan.of, **found)

    def given(self, of: str, **steps: pa.Table) -> Tables:
        """Rows from elsewhere, as tables here. An empty export has no types."""
        for step, rows in steps.items():
            nothing = None if len(rows) else self.data.export(f"blocks.no_{step}", Plan(of))
            self.data.db.register(f"given_{step}", rows or nothing)
        return {step: f"given_{step}" for step in steps}

    def fit(self, model: Model, k: int) -> Fit:
        scorer, data = self.scorer(model), self.data
        if scorer.data is not data:  # the scorer knows only words
            items = data.export("popularity", liked=data.liked())
            return Fit(model, scorer.best(k), items, data.liked())
        with ThreadPoolExecutor(1) as meanwhile:  # for the moments when a core would be idle
            summary = meanwhile.submit(scorer.summary)
            return Fit(model, scorer.best(k), *summary.result())

    def lists(self, plan: ListPlan, k: int) -> Iterator[str]:
        data = self.data
        data.create("audience", data.sql("blocks", plan, k=k))
        blocks = data.db.rows("SELECT DISTINCT block FROM audience ORDER BY block ASC") or [(0,)]
        with progress("Recommending", len(blocks)) as advance:
            for (block,) in blocks:
                some = f"IN (SELECT user_id FROM audience WHERE block = {block})"
                yield data.sql("recommend_all", replace(plan, users=some))
                advance(1)

    def predictions(self, plan: PredictionPlan, requests: list[Row], blocks: Blocks) -> list[Row]:
        # Whole numbers go as text, since they may be larger than Arrow's.
        sides = zip(*requests, strict=True)
        columns = [[str(id) if type(id) is int else id for id in side] for side in sides]
        self.data.db.register("asked", pa.table(columns, names=["id", "rater"]))
        typed = self.data.sql("source", Plan(plan.of))  # for the ratings' own types
        self.data.create("requests", f"SELECT id, rater FROM ({typed}) LIMIT 0")
        self.data.db.rows("INSERT INTO requests FROM asked")
        return self.data.db.rows(self.predicted(blocks, plan)[0])

    def predicted(self, blocks: Blocks, *plans: PredictionPlan) -> list[str]:
        """A query for each plan, of predictions for the snapshot's table `requests`.

        The plans differ only in their voters, and share the search for neighbours.
        """
        data, tables = self.data, {"requests": "requests", "departures": "departures"}
        first = replace(plans[0], tables={"requests": "requests"})
        data.create("departures", data.sql("departures", first))
        polls = {f"opinions_{at}": plan for at, plan in enumerate(plans)}
        for poll in polls:
            data.create(poll, NO_OPINIONS)
        for seeds, links in blocks("IN (SELECT id FROM requests)"):
            some = {**tables, **links, "requests": f"(FROM requests WHERE id {seeds})"}
            for poll, plan in polls.items():
                self._add_opinions(poll, replace(plan, tables=some))
        return [
            data.sql("predict", replace(plan, tables=tables | {"opinions": poll}))
            for poll, plan in polls.items()
        ]

    def _add_opinions(self, table: str, plan: PredictionPlan) -> None:
        self.data.db.rows(f"INSERT INTO {table} {self.data.sql('opinions', plan)}")
