"""A similarity between users, or between items."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sqlsim.api.queryable import Queryable
from sqlsim.api.ranker import optional_count, several
from sqlsim.errors import Error
from sqlsim.models.metric.definition import Definition
from sqlsim.models.model import Model
from sqlsim.query.plans import SimilarityPlan
from sqlsim.results import Neighbour, Prediction, RankedNeighbour, Rows
from sqlsim.serve.explanation import Explanation, explain
from sqlsim.serve.links import LiveLinks
from sqlsim.serve.neighbours import live_neighbours, live_neighbours_many
from sqlsim.serve.predictions import MethodName, as_pairs, predict, prediction_plan
from sqlsim.source.checks import refuse_in_sql
from sqlsim.source.filters import Filters

if TYPE_CHECKING:
    from sqlalchemy import FromClause


class Similarity(Queryable):
    """The questions that live and stored similarities share, answered from today's rows."""

    @abstractmethod
    def _live(self) -> LiveLinks: ...

    def between(self, a: Any, b: Any) -> float | None:
        """The score of `b` as a neighbour of `a`, or None when it is undefined.

        >>> films.between("Alien", "Blade Runner")
        """
        rows = live_neighbours(self._live(), [a, b])
        return rows[0][1] if rows else None

    def neighbours(
        self, id: Any, k: int | None = 10, *, exclude: Any = None, among: Any = None
    ) -> Rows[Neighbour]:
        """The best k, or all for None, after the filters.

        >>> films.neighbours("Alien", k=3, exclude=["Shrek"])
        """
        links = self._live()
        filters = Filters.of(links.origin, links.model.of, among, exclude)
        rows = live_neighbours(links, [id], optional_count(k), filters)
        return Rows(Neighbour._fields, map(Neighbour._make, rows))

    def neighbours_many(
        self, ids: Iterable[Any], k: int | None = 10, *, exclude: Any = None, among: Any = None
    ) -> Rows[RankedNeighbour]:
        """The best k of each of several ids, in one query.

        >>> films.neighbours_many(["Alien", "Shrek"], k=3)
        """
        links = self._live()
        filters = Filters.of(links.origin, links.model.of, among, exclude)
        rows = live_neighbours_many(links, several(ids), optional_count(k), filters)
        return Rows(RankedNeighbour._fields, map(RankedNeighbour._make, rows))

    def matrix(self, ids: Iterable[Any]) -> Rows[tuple[Any, ...]]:
        """A row for each id: the id, then its score with each of them. Undefined is None.

        >>> films.matrix(["Alien", "Shrek", "Titanic"])
        """
        given, links = list(ids), self._live()
        key = links.origin.schema.ids(links.model.of).inward
        rows = live_neighbours_many(
            links, given, None, Filters.of(links.origin, links.model.of, given, None)
        )
        scores = {(key(a), key(b)): score for a, b, score, *_ in rows}
        cells = ((a, *(scores.get((key(a), key(b))) for b in given)) for a in given)
        return Rows(("id", *map(str, given)), cells)

    def explain(self, a: Any, b: Any) -> Explanation:
        """The shared ratings and the working, or the reason that the score is undefined.

        >>> print(viewers.explain("Ada", "Ben"))
        """
        links = self._live()
        with links.for_one_seed() as data:
            return explain(data, metric_of(links.model), a, b)

    def predict(
        self,
        user: Any,
        item: Any,
        k: int | None = None,
        *,
        method: MethodName = "baseline",
        scale: tuple[float, float] | None = None,
    ) -> Prediction:
        """The rating that the k nearest neighbours with one to give suggest.

        >>> films.predict("Ada", "Casablanca").rating
        """
        return self.predict_many([(user, item)], k, method=method, scale=scale)[0]

    def predict_many(
        self,
        pairs: Iterable[tuple[Any, Any]],
        k: int | None = None,
        *,
        method: MethodName = "baseline",
        scale: tuple[float, float] | None = None,
    ) -> Rows[Prediction]:
        """A prediction for each (user, item), in order.

        >>> films.predict_many([("Ada", "Casablanca"), ("Ben", "Alien")])
        """
        given = as_pairs(pairs)
        return self._answer(
            lambda links: predict(
                links, given, prediction_plan(metric_of(links.model), method, k, scale)
            )
        )

    def selectable(self, id: Any = None, k: int | None = None) -> FromClause:
        """A SQLAlchemy subquery. Give it the id: a join alone would not narrow the work.

        >>> near = films.selectable("Alien", k=3)
        >>> select(near.c.neighbour_id).order_by(near.c.rank)
        """
        from sqlsim.source import selects

        links = self._live()
        refuse_in_sql(links.model.formula)
        data, ids = links.origin, links.origin.schema.ids(links.model.of)
        seeds = None if id is None else data.one_of([ids.inward(id)])
        plan = SimilarityPlan(links.model.of, links.model.formula, seeds=seeds, k=optional_count(k))
        sql = data.sql("neighbours" if k else "similarity", plan)
        return selects.subquery(sql, ids, ranked=bool(k))

    def create_view(self, name: str) -> None:
        """A view of every pair's score. A filter on `id` joins only that id's co-raters.

        >>> viewers.create_view("alike")
        """
        from sqlsim.build.views import create_view

        links = self._live()
        create_view(links.origin, links.model, name)


def metric_of(model: Model) -> Definition:
    """A table that held a similarity may have been built again as a recommender."""
    if not isinstance(model, Definition):
        raise Error("A recommender's weights are learned, and this needs a metric. Name one.")
    return model
