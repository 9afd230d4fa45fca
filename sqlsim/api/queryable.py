"""Models whose answers other clients can have too: as SQL, as a macro or as a file."""

import os
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from sqlsim.api.ranker import Ranker, optional_count
from sqlsim.engines.base import Database
from sqlsim.models.metric.definition import Axis
from sqlsim.serve.forms import QUESTIONS, Form, MacroForm, OwnParameters, asked_by, form_for
from sqlsim.serve.lists import Request
from sqlsim.serve.predictions import MethodName
from sqlsim.serve.printing import Printer
from sqlsim.source.checks import require_ratings
from sqlsim.source.filters import Filters


class Queryable(Ranker):
    @property
    def metric(self) -> str:
        """The metric's name, or "recommender"."""
        return self._model().metric

    @property
    def of(self) -> Axis:
        """What is compared: "users" or "items"."""
        return self._model().of

    @property
    def parameters(self) -> Mapping[str, object]:
        """Those that were given, or that a recommender chose."""
        return self._model().parameters

    def sql(
        self,
        form: Form | None = None,
        *,
        k: int | None = None,
        method: MethodName = "baseline",
        exclude: Any = None,
        among: Any = None,
        one_per: Any = None,
        boost: Any = None,
        users: Any = None,
        exclude_pairs: Any = None,
    ) -> str:
        """One standalone statement, with any filters written in. docs/sql.md lists the forms.

        A `:name` in a filter's query becomes one more parameter.

        >>> connection.execute(films.sql("neighbours"), {"id": "Alien", "k": 3})
        """
        meant = form_for(self._model(), form)
        filters = {"among": among, "exclude": exclude, "one_per": one_per, "boost": boost}
        printer = self._printer(meant, **filters, users=users, exclude_pairs=exclude_pairs)
        return replace(printer, k=optional_count(k), method=method).sql(meant)

    def create_macro(
        self,
        name: str,
        form: MacroForm | None = None,
        *,
        exclude: Any = None,
        among: Any = None,
        one_per: Any = None,
        boost: Any = None,
        users: Any = None,
        exclude_pairs: Any = None,
    ) -> None:
        """A DuckDB table macro, or a PostgreSQL function, of one of the forms in docs/sql.md.

        >>> picks.create_macro("with_cart", "basket")  # FROM with_cart(['teapot'], n := 5)
        """
        from sqlsim.build.views import create_macro

        form = form or ("neighbours" if self._model().formula else "recommend")
        filters = {"among": among, "exclude": exclude, "one_per": one_per, "boost": boost}
        printer = self._printer(form, **filters, users=users, exclude_pairs=exclude_pairs)
        create_macro(self._db, printer.model, name, printer.macro(name, form))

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

        with self._scores(optional_count(k)) as (db, sql):
            return export(db, sql, path, format, mahout, labels)

    @abstractmethod
    def _scores(self, k: int | None) -> AbstractContextManager[tuple[Database, str]]:
        """A query of every pair's score or each entity's best k, and where to run it."""

    def _printer(self, form: str, **given: Any) -> Printer:
        links, own = self._links(), OwnParameters()
        request = Request(None, **{role: own.held(each) for role, each in given.items()})
        origin, db, schema = links.origin, self._db, links.origin.schema
        if form == "predict":
            require_ratings(origin)
        if (question := asked_by(form)) in ("neighbours", "audience"):
            axis = QUESTIONS[question].filtered or links.model.of
            filters = Filters.of(origin, axis, request.among, request.exclude)
            among, exclude = filters.on(origin)
            rest = replace(request, among=None, exclude=None).plan(links)
            asked = replace(rest, among=among, exclude=exclude, probed=filters.probed(origin))
        else:
            is_again = question == "again"
            asked = replace(request, again=is_again, repeats=is_again).plan(links)
        if links.model.voting.fills:  # for a request that allows repeats
            asked = replace(asked, log=links.route.log())
        if schema.table:
            schema = replace(schema, relation=db.pinned(schema.table))
        if links.stored:
            tables = replace(links.stored, schema=schema).tables(db, standalone=True)
            asked = replace(asked, tables=tables)
        return Printer(db.dialect, schema, links.model, asked, own)
