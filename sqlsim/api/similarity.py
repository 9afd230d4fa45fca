"""A similarity between users, or between items."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlsim.api.ranker import Ranker
from sqlsim.build import views
from sqlsim.errors import Error
from sqlsim.models.metric.definition import Axis, Definition
from sqlsim.models.model import Model
from sqlsim.models.parameters import count
from sqlsim.query.plans import Plan
from sqlsim.results import Neighbour, Prediction, RankedNeighbour, Rows
from sqlsim.serve import neighbours as seeded
from sqlsim.serve.explanation import Explanation, explain
from sqlsim.serve.links import Neighbourhood
from sqlsim.serve.lists import Request
from sqlsim.serve.predictions import MethodName, as_pairs, predict, prediction_plan
from sqlsim.serve.printing import Form, MacroForm, Printer
from sqlsim.source.checks import require_ratings
from sqlsim.source.filters import Filters

if TYPE_CHECKING:
    from sqlalchemy import FromClause


class Similarity(Ranker):
    """The questions that live and stored similarities share, answered from today's rows."""

    @property
    def metric(self) -> str:
        """The metric's name, or "recommender"."""
        return self._near().model.metric

    @property
    def of(self) -> Axis:
        """What is compared: "users" or "items"."""
        return self._near().model.of

    @property
    def parameters(self) -> Mapping[str, object]:
        """Those that were given, or that a recommender chose."""
        return self._near().model.parameters

    def between(self, a: Any, b: Any) -> float | None:
        """The score of `b` as a neighbour of `a`, or None when it is undefined.

        >>> films.between("Alien", "Blade Runner")
        """
        rows = seeded.neighbours(self._live(), [a, b])
        return rows[0][1] if rows else None

    def neighbours(
        self, id: Any, k: int | None = 10, *, exclude: Any = None, among: Any = None
    ) -> Rows[Neighbour]:
        """The best k, or all for None, after the filters.

        >>> films.neighbours("Alien", k=3, exclude=["Shrek"])
        """
        near = self._live()
        filters = Filters.of(near.here, near.model.of, among, exclude)
        rows = seeded.neighbours(near, [id], optional_count(k), filters)
        return Rows(Neighbour._fields, map(Neighbour._make, rows))

    def neighbours_many(
        self, ids: Iterable[Any], k: int | None = 10, *, exclude: Any = None, among: Any = None
    ) -> Rows[RankedNeighbour]:
        """The best k of each of several ids, in one query.

        >>> films.neighbours_many(["Alien", "Shrek"], k=3)
        """
        near = self._live()
        filters = Filters.of(near.here, near.model.of, among, exclude)
        rows = seeded.lists(near, several(ids), optional_count(k), filters)
        return Rows(RankedNeighbour._fields, map(RankedNeighbour._make, rows))

    def matrix(self, ids: Iterable[Any]) -> Rows[tuple[Any, ...]]:
        """A row for each id: the id, then its score with each of them. Undefined is None.

        >>> films.matrix(["Alien", "Shrek", "Titanic"])
        """
        given, near = list(ids), self._live()
        key = near.here.schema.ids(near.model.of).inward
        rows = seeded.lists(near, given, None, Filters.of(near.here, near.model.of, given, None))
        scores = {(key(a), key(b)): score for a, b, score, *_ in rows}
        cells = ((a, *(scores.get((key(a), key(b))) for b in given)) for a in given)
        return Rows(("id", *map(str, given)), cells)

    def explain(self, a: Any, b: Any) -> Explanation:
        """The shared ratings and the working, or the reason that the score is undefined.

        >>> print(viewers.explain("Ada", "Ben"))
        """
        near = self._live()
        with near.for_one_seed() as site:
            return explain(site.place, _metric(near.model), a, b)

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
            lambda near: predict(
                near, given, prediction_plan(_metric(near.model), method, k, scale)
            )
        )

    def sql(
        self,
        form: Form | None = None,
        *,
        k: int | None = None,
        method: MethodName = "baseline",
        exclude: Any = None,
        among: Any = None,
        one_per: Any = None,
    ) -> str:
        """One standalone statement, with any filters written in. docs/sql.md lists the forms.

        >>> connection.execute(films.sql("neighbours"), {"id": "Alien", "k": 3})
        """
        near = self._near()
        printer = _printer(near, form, Request(None, exclude, among, one_per=one_per))
        if form == "predict":
            require_ratings(near.here)
            how = prediction_plan(_metric(near.model), method, k).method
            printer = replace(printer, plan=replace(printer.plan, method=how))
        return printer.sql(form, optional_count(k))

    def selectable(self, id: Any = None, k: int | None = None) -> FromClause:
        """A SQLAlchemy subquery. Give it the id: a join alone would not narrow the work.

        >>> near = films.selectable("Alien", k=3)
        >>> select(near.c.neighbour_id).order_by(near.c.rank)
        """
        from sqlsim.source import selects

        near = self._live()
        here, ids = near.here, near.here.schema.ids(near.model.of)
        seeds = None if id is None else here.one_of([ids.inward(id)])
        plan = Plan(near.model.of, near.model.formula, seeds=seeds, k=optional_count(k))
        sql = here.sql("queries/top_k" if k else "queries/similarity", plan)
        return selects.subquery(sql, ids, ranked=bool(k))

    def export(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        k: int | None = None,
        mahout: str | None = None,
        labels: Mapping[Any, str] | None = None,
    ) -> int:
        """Write every pair's score, or each entity's best k, to a file. Gives the count of rows.

        `labels`, from `Ratings.labels`, puts a title after each id.

        >>> films.export("similar.parquet", k=20)
        """
        from sqlsim.output.export import export

        near, k = self._near(), optional_count(k)
        if near.stored:
            sql = near.here.sql("queries/stored_lists", replace(near.plan(), k=k))
            return export(near.db, sql, path, format, mahout, labels)
        with near.for_many() as site:
            place, plan = site.place, Plan(near.model.of, near.model.formula, k=k)
            lists = replace(near, k=k).tables(site, None) if k else {}
            plan = replace(plan, tables=lists) if lists else place.each_pair_once(plan)
            sql = place.sql("queries/top_k" if k else "queries/similarity", plan)
            return export(place.db, sql, path, format, mahout, labels)

    def create_view(self, name: str) -> None:
        """A view of every pair's score. A filter on `id` joins only that id's co-raters.

        >>> viewers.create_view("alike")
        """
        near = self._live()
        views.create_view(near.here, near.model, name)

    def create_macro(
        self,
        name: str,
        form: MacroForm | None = None,
        *,
        exclude: Any = None,
        among: Any = None,
        one_per: Any = None,
    ) -> None:
        """A DuckDB table macro, or a PostgreSQL function, of one id or basket and a count.

        >>> picks.create_macro("with_cart", "basket")  # FROM with_cart(['teapot'], n := 5)
        """
        near = self._near()
        form = form or ("recommend" if near.model.learned else "neighbours")
        printer = _printer(near, form, Request(None, exclude, among, one_per=one_per))
        views.create_macro(near.db, near.model, name, printer.macro(name, form))

    def _live(self) -> Neighbourhood:
        near = self._near().live()
        _metric(near.model)
        return near


def _metric(model: Model) -> Definition:
    if not isinstance(model, Definition):
        raise Error("A recommender's weights are learned, and this needs a metric. Name one.")
    return model


def _printer(near: Neighbourhood, form: str | None, request: Request) -> Printer:
    here = near.here
    if form in ("neighbours", "macro"):
        among, exclude = Filters.of(here, near.model.of, request.among, request.exclude).on(here)
        plan = replace(near.plan(), among=among, exclude=exclude, families=request.one_per)
    else:
        plan = request.plan(near, here)
    db, schema = near.db, here.schema
    if schema.table:
        schema = replace(schema, relation=db.pinned(schema.table))
    if near.stored:
        plan = replace(plan, tables=replace(near.stored, schema=schema).tables(db, standalone=True))
    return Printer(db.dialect, schema, near.model, plan)


def optional_count(k: int | None) -> int | None:
    return None if k is None else count("k", k)


def several(ids: Iterable[Any]) -> list[Any]:
    return [ids] if isinstance(ids, str) else list(ids)
