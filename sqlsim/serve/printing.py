"""Standalone SQL, for any client of the database: the very queries that Python runs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, get_args

from sqlsim.errors import Advice, Error, unknown
from sqlsim.models.metric.defaults import STORED_K
from sqlsim.models.metric.definition import Definition
from sqlsim.models.model import Model
from sqlsim.query.dialects import Dialect
from sqlsim.query.plans import ANYONE, Plan
from sqlsim.query.renderer import compose, render
from sqlsim.query.user_sql import bare_names

if TYPE_CHECKING:
    from sqlsim.source.schema import Schema

Form = Literal[
    "pairs", "top", "neighbours", "between", "predict", "recommend", "basket",
    "macro", "recommend_macro", "basket_macro", "dbt", "dbt_lists",
]  # fmt: skip
MacroForm = Literal["neighbours", "recommend", "basket"]
FORMS: tuple[Form, ...] = get_args(Form)
LIST_FORMS = tuple(form for form in FORMS if form.startswith(("recommend", "basket", "dbt_")))
DBT_SOURCE = "\0source\0"


@dataclass(frozen=True)
class Printer:
    dialect: Dialect
    schema: Schema
    model: Model
    plan: Plan  # for the model's lists, with the caller's filters and any stored tables

    def sql(self, form: str | None, k: int | None = None) -> str:
        """One statement, under a comment that names the model."""
        if self.model.learned:  # which is for lists
            form = {None: "recommend", "macro": "recommend_macro", "dbt": "dbt_lists"}.get(
                form, form
            )
        form = form or "pairs"
        forms = [each for each in FORMS if self.model.formula or each != "predict"]
        if form not in forms:
            raise unknown("form", form, forms, " of SQL")
        self._refuse_idle_filters(form)
        if form.endswith("macro"):
            asked = form.removesuffix("macro").rstrip("_")
            name = f"{asked}_items" if asked else f"similar_{self.model.of}"
            return self.macro(name, asked or "neighbours")
        if form.startswith("dbt"):
            return self._dbt_model(form, k)
        return self.heading() + self._compose(*self._question(form, k))

    def _refuse_idle_filters(self, form: str) -> None:
        plan, is_one_list = self.plan, form.startswith(("recommend", "basket"))
        filters_items = plan.items_among or plan.items_exclude
        if (plan.families and not is_one_list) or (filters_items and form not in LIST_FORMS):
            raise Error(f"The form {form!r} has no place for that filter. Leave it out.")

    def heading(self) -> str:
        label = "".join(each if each.isprintable() else " " for each in str(self.model))
        return f"-- {label}, comparing {self.model.of}\n"

    def _compose(self, query: str, plan: Plan) -> str:
        return compose(f"queries/{query}", self.dialect, self.schema, replace(plan, printed=True))

    def _question(self, form: str, k: int | None) -> tuple[str, Plan]:
        """A form's file in sql/queries/, and its plan."""
        of, marks = self.model.of, self.dialect.marks
        stored = self.plan.tables.get("neighbours")
        plan = Plan(of, self.plan.formula, self.plan.tables, among=self.plan.among)
        plan = replace(plan, exclude=self.plan.exclude)
        if form == "pairs":
            return "similarity", replace(plan, tables={"scores": stored} if stored else {})
        if form == "top":
            return ("stored_lists", replace(plan, k=k)) if stored else ("top_k", self._top(plan, k))
        if form == "neighbours":
            id, limit = marks("id", "k")
            plan = replace(plan, seeds=f"= {id}", limit=str(k or limit))
            return "stored_neighbours" if stored else "neighbours", plan
        if form == "between":
            id, neighbour_id = marks("id", "neighbour_id")
            plan = replace(plan, seeds=f"= {id}", other=f"= {neighbour_id}")
            return "stored_between" if stored else "similarity", plan
        if form == "predict":
            assert isinstance(self.model, Definition)
            user, item = marks("user", "item")
            pair = [self.schema.user.typed(user), self.schema.item.typed(item)]
            id, rater = pair if of == "users" else pair[::-1]
            formula, method = replace(self.model.formula, wants_biases=True), self.plan.method
            plan = Plan(of, formula, plan.tables, method=method)
            return "predict", replace(plan, seeds=f"= {id}", requests=f"SELECT {id}, {rater}")
        plan = self._list(form, *marks("user" if form == "recommend" else "basket", "n"))
        ranks = form == "recommend" and not self.model.learned
        return "ranked_list" if ranks else "list", plan if stored else self._top(plan, k)

    def _top(self, plan: Plan, k: int | None) -> Plan:
        return replace(plan, k=k or STORED_K)

    def _list(self, form: str, who: str, n: str) -> Plan:
        plan = replace(self.plan, limit=n, greets=self.plan.can_greet)
        if form == "recommend":
            return replace(plan, users=f"= {who}", asker=self.schema.user.typed(who))
        if plan.of != "items":
            raise Error("A basket has no similar users. Use a similarity of items.")
        if self.dialect.has_macros and (declared := self.schema.item.declared):
            who = f"CAST({who} AS {declared}[])"
        return replace(plan, basket=self.dialect.elements.format(who))

    def macro(self, name: str, form: str) -> str:
        """The statement that creates a table macro, or a function on PostgreSQL."""
        model, schema, stored = self.model, self.schema, "neighbours" in self.plan.tables
        forms = get_args(MacroForm)
        if form not in forms:
            raise unknown("form", form, forms, " of macro")
        if not self.dialect.has_macros:
            use = Advice(f"sql({form!r})", f"sqlsim sql --form {form}")
            raise Error(f"{self.dialect.name} has no table macros. Use ", use, " with parameters.")
        self._refuse_idle_filters(form)
        numbers: dict[str, object] = {}
        if form == "neighbours":
            query, plan = self._question(form, None)
            seed, limit, seed_axis = "seed_id", "k", model.of
            if isinstance(model, Definition) and not stored:
                formula, defaults = model.with_arguments(schema.kind)
                plan, numbers = replace(plan, formula=formula), dict(defaults)
            plan = replace(plan, seeds="= seed_id", limit="k")
        elif stored:
            seed, seed_axis = ("seed_id", "users") if form == "recommend" else ("seed_ids", "items")
            query, plan, limit = "list", self._list(form, seed, "n"), "n"
        else:
            raise Error("A macro of lists reads a stored table. Build one, and make it from that.")
        queries = [None if schema.table else schema.relation, plan.among, plan.exclude]
        queries += [plan.items_among, plan.items_exclude, plan.families]
        if taken := {seed, limit, *numbers} & bare_names("\n".join(filter(None, queries))):
            raise Error(
                f"The query names {min(taken)!r}, which the macro's own argument would replace."
                " Put its table's name before it, or read from a view."
            )
        return self.heading() + render(
            "queries/macro",
            self.dialect,
            name=name,
            form=form,
            seed=seed,
            seed_type=schema.type_of(seed_axis, self.dialect),
            id_type=schema.type_of(model.of if form == "neighbours" else "items", self.dialect),
            limit=limit,
            numbers=numbers,
            has_queries=any(queries),
            select=self._compose(query, plan),
        )

    def _dbt_model(self, form: str, k: int | None) -> str:
        """dbt runs its models through Jinja, so any braces in the user's own names are guarded."""
        table = self.schema.table
        schema = replace(self.schema, unique=False, clean=False)
        printer = replace(self, schema=replace(schema, relation=DBT_SOURCE) if table else schema)
        if form == "dbt_lists":
            plan = replace(self.plan, users=ANYONE, everyone=True, limit=str(k or 10))
            sql = printer._compose("all_lists", plan)
        else:
            assert isinstance(self.model, Definition)
            plan = Plan(self.model.of, self.model.formula, k=k)
            sql = printer._compose("top_k" if k else "similarity", plan)
        sql = self.heading() + "\0config\0\n\n" + sql
        sql = "".join("{{ '{' }}" if character == "{" else character for character in sql)
        model = f"ref(var('sqlsim_source', {table.name if table else None!r}))"
        sql = sql.replace(DBT_SOURCE, "{{ " + model + " }}")
        return sql.replace("\0config\0", "{{ config(materialized='table') }}")
