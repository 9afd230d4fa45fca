"""Standalone SQL, for any client of the database: the very queries that Python runs."""

from dataclasses import dataclass, field, replace
from typing import get_args

from sqlsim.errors import Advice, Error, unknown
from sqlsim.models.metric.defaults import STORED_K
from sqlsim.models.metric.definition import Definition
from sqlsim.models.model import Model
from sqlsim.query.dialects import POSTGRES, Dialect
from sqlsim.query.formula import Formula
from sqlsim.query.plans import ANYONE, SHORTLIST, ListPlan, Plan, SimilarityPlan
from sqlsim.query.renderer import compose, render
from sqlsim.query.user_sql import bare_names
from sqlsim.serve.audience import as_audience
from sqlsim.serve.forms import (
    ALL_FILTERS,
    QUESTIONS,
    MacroForm,
    OwnParameters,
    Parameter,
    asked_by,
)
from sqlsim.serve.predictions import prediction_plan
from sqlsim.source.checks import refuse_in_sql
from sqlsim.source.schema import Schema

DBT_SOURCE = "\0source\0"
Query = tuple[str, Plan]  # its last step, and its plan


@dataclass(frozen=True)
class Printer:
    dialect: Dialect
    schema: Schema
    model: Model
    asked: ListPlan = field(default_factory=ListPlan)  # the caller's filters, and any stored tables
    own: OwnParameters = field(default_factory=OwnParameters)  # of those filters
    k: int | None = None
    method: str = "baseline"
    formula: Formula | None = None  # in place of the model's
    is_macro: bool = False

    def __post_init__(self) -> None:
        if not self.asked.has_links:
            refuse_in_sql(self.model.formula)

    def sql(self, form: str) -> str:
        """One statement, under a comment that names the model."""
        if (question := asked_by(form)) != form:
            odd = {"neighbours": f"similar_{self.model.of}", "audience": "audience_users"}
            name = odd.get(question, f"{question}_items")
            return self.macro(name, question)
        if form.startswith("dbt"):
            return self._dbt_model(form)
        names = [each.name for each in self._parameters(form)]
        marks = dict(zip(names, self.dialect.marks(*names), strict=True))
        return self._heading() + self.own.marked(self._select(form, marks), marks)

    def macro(self, name: str, form: str) -> str:
        """The statement that creates a table macro, or a function on PostgreSQL."""
        model, schema, dialect = self.model, self.schema, self.dialect
        if form not in get_args(MacroForm):
            raise unknown("form", form, get_args(MacroForm), " of macro")
        if not dialect.has_macros:
            use = Advice(f"sql({form!r})", f"sqlsim sql --form {form}")
            raise Error(f"{dialect.name} has no table macros. Use ", use, " with parameters.")
        printer = replace(self, k=None, is_macro=True)
        parameters = printer._parameters(form)
        if not self.asked.has_links:
            if not (form == "neighbours" and isinstance(model, Definition)):
                raise Error("A macro of lists reads a stored table. Build one, and use that.")
            formula, numbers = model.with_arguments(schema.kind)
            printer = replace(printer, formula=formula)
            for each, value in dict(numbers).items():
                default = f"CAST({dialect.literal(value)} AS {dialect.double})"
                parameters.append(Parameter(each, each, "{double}", default))

        marks = {each.name: each.argument for each in parameters}
        select = printer._select(form, marks)
        queries = [None if schema.table else schema.relation, *self._filters().values()]
        taken = {*marks.values()}
        taken &= bare_names("\n".join(filter(None, queries)))
        if dialect is POSTGRES:  # by its position, an argument is never taken for a column
            marks = dict(zip(marks, dialect.marks(*marks), strict=True))
        else:
            own = {each.name.lower() for each in parameters if each in self.own.found.values()}
            taken |= own & bare_names(select)
        if taken:
            raise Error(
                f"The query names {min(taken)!r}, which the macro's own argument would replace."
                " Put its table's name before it, read from a view, or rename your parameter."
            )
        types = {axis: schema.type_of(axis, dialect) for axis in ("users", "items")}
        types |= {"of": types[model.of], "double": dialect.double}
        columns = QUESTIONS[form].columns.split(", ")
        return self._heading() + render(
            "macro",
            dialect,
            name=name,
            parameters=[each._replace(type=each.type.format(**types)) for each in parameters],
            columns=[each.format(**types).split(" ", 1) for each in columns],
            has_queries=any(queries),
            select=self.own.marked(select, marks),
        )

    def _dbt_model(self, form: str) -> str:
        """dbt runs its models through Jinja, so any braces in the user's own names are guarded."""
        if self.own.found:
            raise Error(f"A dbt model takes no parameters. Give :{min(self.own.found)} a value.")
        table = self.schema.table
        schema = replace(self.schema, unique=False, clean=False)
        printer = replace(self, schema=replace(schema, relation=DBT_SOURCE) if table else schema)
        sql = self._heading() + "\0config\0\n\n" + printer._select(form, {})
        sql = "".join("{{ '{' }}" if character == "{" else character for character in sql)
        model = f"ref(var('sqlsim_source', {table.name if table else None!r}))"
        sql = sql.replace(DBT_SOURCE, "{{ " + model + " }}")
        return sql.replace("\0config\0", "{{ config(materialized='table') }}")

    def _heading(self) -> str:
        label = "".join(each if each.isprintable() else " " for each in str(self.model))
        return f"-- {label}, comparing {self.model.of}\n"

    def _filters(self) -> dict[str, str]:
        return {name: sql for name in ALL_FILTERS if (sql := getattr(self.asked, name))}

    def _parameters(self, form: str) -> list[Parameter]:
        """The form's, and then the filters'. Those may use the form's too."""
        usual = QUESTIONS[form].parameters
        if form == "page" and self.model.of == "users":
            usual = tuple(each for each in usual if each.name not in ("basket", "weights"))
        if form == "neighbours" and self.k:
            usual = usual[:1]
        names = {each.name for each in usual}
        return [*usual, *(each for each in self.own.found.values() if each.name not in names)]

    def _select(self, form: str, marks: dict[str, str]) -> str:
        question = QUESTIONS[form]
        if self._filters().keys() - question.filters:
            raise Error(f"The form {form!r} has no place for that filter. Leave it out.")
        given = (each for each in question.parameters if each.name in marks)
        values = {each.name: self._exactly(marks[each.name], each.type) for each in given}
        step, plan = getattr(self, f"_{form}")(**values)
        schema = replace(self.schema, carries_time=self.model.reads_time)
        return compose(step, self.dialect, schema, plan)

    def _exactly(self, value: str, type_: str) -> str:
        """A client may bind an id as a number or as text."""
        axis = {"{users}": "users", "{items}": "items", "{of}": self.model.of}.get(type_)
        return self.schema.ids(axis).exactly(value) if axis else value

    # Each question, from the marks of its parameters.

    def _pairs(self) -> Query:
        stored = self.asked.tables.get("neighbours")
        return "similarity", self._similarity(tables={"scores": stored} if stored else {})

    def _top(self) -> Query:
        if self.asked.has_links:
            return "stored.lists", self._similarity(k=self.k)
        return "neighbours", self._similarity(k=self.k or STORED_K)

    def _neighbours(self, id: str, k: str | None = None) -> Query:
        plan = self._similarity(seeds=f"= {id}", limit=k or str(self.k))
        return "stored.nearest" if self.asked.has_links else "nearest", plan

    def _between(self, id: str, neighbour_id: str) -> Query:
        plan = self._similarity(seeds=f"= {id}", other=f"= {neighbour_id}")
        return "stored.between" if self.asked.has_links else "similarity", plan

    def _predict(self, user: str, item: str) -> Query:
        pair = [self.schema.user.typed(user), self.schema.item.typed(item)]
        id, rater = pair if self.model.of == "users" else pair[::-1]
        plan = replace(prediction_plan(self.model, self.method, self.k), tables=self.asked.tables)
        return "predict", replace(plan, seeds=f"= {id}", requests=f"SELECT {id}, {rater}")

    def _recommend(self, user: str, n: str) -> Query:
        has_reasons = not (self.is_macro or self.model.voting.fills)
        return "user_list" if has_reasons else "recommend", replace(self._lists(n), user=user)

    def _basket(self, basket: str, n: str) -> Query:
        if self.model.of != "items":
            raise Error("A basket has no similar users. Use a similarity of items.")
        item = self.schema.item
        rows = self.dialect.elements.format(
            self._array(basket, item.declared), id=item.exactly("id")
        )
        return "recommend", replace(self._lists(n), basket=rows)

    def _page(
        self, user: str, n: str, offset: str, repeats: str, basket: str = "", weights: str = ""
    ) -> Query:
        plan = replace(self._after(offset, n), may_repeat=f"coalesce({repeats}, false)")
        if basket:
            item, weights = self.schema.item, self._array(weights, self.dialect.double)
            ids = self._array(basket, item.declared)
            rows = self.dialect.weighted.format(ids, weights, id=item.exactly("id"))
            plan = replace(plan, basket=rows)
        return "page", replace(plan, user=user)

    def _again(self, user: str, n: str, offset: str) -> Query:
        return "page", replace(self._after(offset, n), user=user)

    def _audience(self, item: str, n: str, repeats: str) -> Query:
        plan = replace(self._lists(n), may_repeat=f"coalesce({repeats}, false)")
        return "audience", as_audience(plan, item)

    def _recommend_all(self, n: str) -> Query:
        return "recommend_all", replace(self._lists(n), users=self.asked.users or ANYONE, probed=())

    def _dbt(self) -> Query:
        plan = SimilarityPlan(self.model.of, self.model.formula, k=self.k)
        return "neighbours" if self.k else "similarity", plan

    def _dbt_lists(self) -> Query:
        return replace(self, k=None)._recommend_all(str(self.k or 10))

    def _similarity(self, **more: object) -> SimilarityPlan:
        asked, formula = self.asked, self.formula or self.model.formula
        plan = SimilarityPlan(self.model.of, formula, among=asked.among, exclude=asked.exclude)
        more = {"tables": asked.tables, "probed": asked.probed, **more}
        return replace(plan, **more)  # type: ignore[arg-type]

    def _lists(self, n: str) -> ListPlan:
        model = self.model
        plan = replace(self.asked, of=model.of, voting=model.voting, standalone=True)
        similarity = SimilarityPlan(model.of, model.formula, k=self.k or STORED_K)
        shortlist = f"{SHORTLIST} * {n}" if self.dialect.computes_limits else "100"
        return replace(plan, similarity=similarity, limit=n, shortlist=shortlist)

    def _after(self, offset: str, n: str) -> ListPlan:
        """For the step `page`."""
        offset = f"coalesce({offset}, 0)"
        plan = replace(self._lists(f"({n} + {offset})"), offset=offset)
        if self.dialect.computes_limits:
            return plan
        ranks = self.dialect.spelt(f"{offset} AND rank <= {plan.limit}")
        return replace(plan, offset=ranks, limit=None, shortlist=None)

    def _array(self, mark: str, of: str) -> str:
        return f"CAST({mark} AS {of}[])" if self.dialect.has_macros and of else mark
