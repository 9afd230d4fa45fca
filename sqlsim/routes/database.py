"""The plainest route, and what the others replace: each job is one query where the ratings are."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import ClassVar, Literal, cast

from sqlsim.engines.base import Row
from sqlsim.models.model import Fit, Model, Result
from sqlsim.query.plans import ListPlan, Plan, PredictionPlan, SimilarityPlan, Tables
from sqlsim.source.checks import refuse_negatives
from sqlsim.source.dataset import Dataset
from sqlsim.source.events import log_of
from sqlsim.source.given import values_of
from sqlsim.source.outsized import find_outsized

RouteName = Literal["kernel", "sql", "database"]
# Gives the neighbours of some seeds a block at a time, each with a condition for its own seeds.
Blocks = Callable[[str], Iterable[tuple[str, Tables]]]
EVERY = 2**31 - 1  # as a count of neighbours


class Route:
    """Seeds are a condition on ids, and None is every id."""

    name: ClassVar[RouteName] = "database"

    def __init__(self, data: Dataset, declined: str | None = None) -> None:
        self.data = data  # where its queries run
        self.declined = declined  # why not the kernel, for work that it might have done

    def result(self, queries: Iterable[str]) -> Result:
        """Their rows together, in the form that can be published from here."""
        [only] = queries
        return only

    def constants(self, step: str, plan: Plan) -> Result:
        """The rows of a step that reads no table."""
        return self.data.sql(step, plan)

    def log(self) -> str | None:
        """A query of the events, if the ratings here have had their repeats merged."""
        data, log = self.data, log_of(self.data)
        return log and data.having(relation=data.db.pinned(log)).sql("source", Plan("items"))

    def liked(self) -> float | None:
        """The lowest rating that counts as liking. None leaves it to the query that needs it."""
        return None

    def compared(self, model: Model) -> Dataset:
        """The rows that a metric compares: the ratings, or the items' words."""
        if not (model.formula and model.formula.of_words):
            return self.data
        from sqlsim.source.inputs import words_of

        return cast(Dataset, words_of(self.data))

    def neighbours(self, model: Model, k: int, seeds: str | None) -> Tables:
        """A metric's best k. With no tables, the query that needs them computes them."""
        if (data := self.compared(model)) is self.data:
            return {}
        plan = SimilarityPlan(model.of, model.formula, seeds, k=k)
        return {"neighbours": f"({data.sql('neighbours', plan)})"}

    def all_neighbours(self, model: Model, seeds: str) -> Iterator[tuple[str, Tables]]:
        yield seeds, self.neighbours(model, EVERY, seeds)

    def stored(self, origin: Dataset, plan: SimilarityPlan) -> Tables:
        """The plan's tables, which are in the user's database, as far as its seeds need them."""
        return plan.tables

    def fit(self, model: Model, k: int) -> Fit:
        """A metric's tables."""
        data, plan = self.compared(model), SimilarityPlan(model.of, model.formula, k=k)
        assert plan.formula
        refuse_negatives(data, plan.formula)
        exact = plan.shifts and not data.rows("checks.first_inexact", plan)
        links = data.sql("neighbours", data.each_pair_once(replace(plan, exact=exact)))
        data, liked = self.data, self.data.liked()
        return Fit(model, links, data.sql("popularity", liked=liked), liked, find_outsized(data))

    def lists(self, plan: ListPlan, k: int) -> Iterator[str]:
        """Queries, to run in turn, of many users' lists from k links an id."""
        similarity = plan.similarity and self.data.each_pair_once(plan.similarity)
        yield self.data.sql("recommend_all", replace(plan, similarity=similarity))

    def predictions(self, plan: PredictionPlan, requests: list[Row], blocks: Blocks) -> list[Row]:
        """For distinct (id, rater) pairs."""
        data, ids = self.data, self.data.schema.ids
        asked = values_of(data, requests, ids(plan.of), ids(plan.raters))
        [(seeds, tables)] = blocks(data.one_of({each for each, _ in requests}))
        return data.rows("predict", replace(plan, tables=tables, seeds=seeds, requests=asked))
