"""A similarity between users, or between items."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sqlsim.api.explanation import Explanation, explain
from sqlsim.compute.everyone import recommend_all
from sqlsim.compute.neighbourhood import Neighbourhood
from sqlsim.compute.predict import Method, predict, require_ratings
from sqlsim.compute.recommend import Request, recommend, recommend_by_rating
from sqlsim.compute.seeded import SeededQuery
from sqlsim.errors import unknown
from sqlsim.models.defaults import STORED_K
from sqlsim.models.definition import Definition
from sqlsim.models.parameters import count
from sqlsim.query.standalone import printed
from sqlsim.results import Neighbour, Prediction, RankedNeighbour, Recommendation, Rows
from sqlsim.source.origin import Origin
from sqlsim.store import views

if TYPE_CHECKING:
    from sqlalchemy import FromClause

ORDERS = ("score", "rating")


class Similarity:
    """The questions that live and stored similarities share, answered from today's rows."""

    def __init__(self, origin: Origin, definition: Definition) -> None:
        self._origin, self._definition = origin, definition
        self._live = SeededQuery(origin, definition)
        self.metric, self.of, self.parameters = (
            definition.metric,
            definition.of,
            definition.parameters,
        )

    def between(self, a: Any, b: Any) -> float | None:
        """The score of `b` as a neighbour of `a`, or None when it is undefined."""
        if b is None:
            self._origin.require(self.of, [b])
        rows = self._live.rows(a, other=b)
        return rows[0][1] if rows else None

    def neighbours(
        self, id: Any, k: int | None = 10, *, exclude: Any = None, among: Any = None
    ) -> Rows[Neighbour]:
        """The best k, or all for None. `exclude` takes ids, and `among` takes ids or a query."""
        k = None if k is None else count("k", k)
        rows = self._live.rows(id, k=k, exclude=exclude, among=among)
        return Rows(Neighbour._fields, map(Neighbour._make, rows))

    def neighbours_many(
        self, ids: Iterable[Any], k: int | None = 10, *, exclude: Any = None, among: Any = None
    ) -> Rows[RankedNeighbour]:
        """The best k of each of several ids, in one query."""
        given = [ids] if isinstance(ids, str) else list(ids)
        k = None if k is None else count("k", k)
        rows = self._live.lists(given, k, exclude, among)
        return Rows(RankedNeighbour._fields, map(RankedNeighbour._make, rows))

    def matrix(self, ids: Iterable[Any]) -> Rows[tuple[Any, ...]]:
        """A row for each id: the id, then its score with each of them. Undefined is None."""
        given = list(ids)
        key = self._origin.source.ids(self.of).inward
        scores = {
            (key(row.id), key(row.neighbour_id)): row.score
            for row in Similarity.neighbours_many(self, given, None, among=given)
        }
        rows = ((a, *(scores.get((key(a), key(b))) for b in given)) for a in given)
        return Rows(("id", *map(str, given)), rows)

    def explain(self, a: Any, b: Any) -> Explanation:
        """The shared ratings and the working, or the reason that the score is undefined."""
        return explain(self._origin.place_for(self._definition.formula), self._definition, a, b)

    def sql(self, form: str = "pairs", *, k: int | None = None, method: str = "baseline") -> str:
        """One standalone statement. docs/sql.md lists the forms."""
        origin, near = self._origin, self._neighbourhood()
        context: dict[str, Any] = {"liked": near.liked}
        if form == "predict":
            require_ratings(origin)
            context = Method(method, k).context(self._definition)
        return printed(
            origin.db.dialect, origin.source, self._definition, form, k, near.table, **context
        )

    def selectable(self, id: Any = None, k: int | None = None) -> FromClause:
        """A SQLAlchemy subquery. Give it the id: a join alone would not narrow the work."""
        from sqlsim.source import selects

        origin, ids = self._origin, self._origin.source.ids(self.of)
        sql = origin.sql(
            "top_k" if k else "similarity",
            self.of,
            self._definition.formula,
            seeds=id is not None and origin.one_of([ids.inward(id)]),
            k=k and count("k", k),
        )
        return selects.subquery(sql, ids, ranked=bool(k))

    def export(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        k: int | None = None,
        mahout: str | None = None,
    ) -> int:
        """Write every pair's score, or each entity's best k, to a file. Gives the count of rows."""
        from sqlsim.output.export import export

        if self._neighbourhood().table:
            return export(self._origin.db, self.sql("top", k=k), path, format, mahout)
        data, k = self._origin.workplace(), None if k is None else count("k", k)
        with data.db.handle:
            lists = Neighbourhood(self._origin, self._definition, k).lists(data, None) if k else {}
            once = {} if lists else data.each_pair_once(self.of)
            query = "top_k" if k else "similarity"
            sql = data.sql(query, self.of, self._definition.formula, lists, k=k, **once)
            return export(data.db, sql, path, format, mahout)

    def create_view(self, name: str) -> None:
        """A view of every pair's score. A filter on `id` joins only that id's co-raters."""
        views.create_view(self._origin, self._definition, name)

    def create_macro(self, name: str) -> None:
        """A table macro: `name(id, k := 10, shrinkage := 0, ...)`."""
        views.create_macro(self._origin, self._definition, name)

    def predict(
        self,
        user: Any,
        item: Any,
        k: int | None = None,
        *,
        method: str = "baseline",
        scale: tuple[float, float] | None = None,
    ) -> Prediction:
        """The rating that the k nearest neighbours with one to give suggest."""
        return self.predict_many([(user, item)], k, method=method, scale=scale)[0]

    def predict_many(
        self,
        pairs: Iterable[tuple[Any, Any]],
        k: int | None = None,
        *,
        method: str = "baseline",
        scale: tuple[float, float] | None = None,
    ) -> Rows[Prediction]:
        """A prediction for each (user, item), in order."""
        return predict(self._neighbourhood(), pairs, Method(method, k, scale))

    def recommend(
        self,
        user: Any = None,
        n: int | None = 10,
        *,
        basket: Any = None,
        exclude: Any = None,
        among: Any = None,
        repeats: bool = False,
        liked: float | None = None,
        order: str = "score",
    ) -> Rows[Recommendation]:
        """The best n items for a user or a basket. `order="rating"` ranks by predicted rating."""
        if order not in ORDERS:
            raise unknown("order", order, ORDERS)
        request = Request(n, exclude, among, repeats, liked)
        ranked = recommend if order == "score" else recommend_by_rating
        return ranked(self._neighbourhood(), user, basket, request)

    def recommend_all(
        self,
        name: str,
        n: int = 10,
        *,
        exclude: Any = None,
        among: Any = None,
        repeats: bool = False,
        liked: float | None = None,
    ) -> int:
        """Write every user's best n to a table, and give its row count."""
        self._origin.refuse_as_target(name)
        request = Request(count("n", n), exclude, among, repeats, liked)
        return recommend_all(self._neighbourhood(), name, request)

    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self._origin, self._definition, STORED_K)
