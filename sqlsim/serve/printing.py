"""Standalone SQL, for any client of the database: the very queries that Python runs."""

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from sqlsim.errors import Advice, Error, unknown
from sqlsim.models.metric.defaults import STORED_K
from sqlsim.models.metric.definition import Definition
from sqlsim.models.model import Model
from sqlsim.query.dialects import Dialect
from sqlsim.query.plans import ANYONE, SHORTLIST, ListPlan, Plan, SimilarityPlan
from sqlsim.query.renderer import compose, render
from sqlsim.query.user_sql import bare_names
from sqlsim.serve.predictions import prediction_plan
from sqlsim.source.schema import Schema

Form = Literal[
    "pairs", "top", "neighbours", "between", "predict", "recommend", "basket",
    "macro", "recommend_macro", "basket_macro", "dbt", "dbt_lists",
]  # fmt: skip
MacroForm = Literal["neighbours", "recommend", "basket"]
FORMS: tuple[Form, ...] = get_args(Form)
LIST_FORMS = tuple(form for form in FORMS if form.startswith(("recommend", "basket", "dbt_")))
FOR_LISTS = {None: "recommend", "macro": "recommend_macro", "dbt": "dbt_lists"}
DBT_SOURCE = "\0source\0"


def form_for(model: Model, form: str | None) -> str:
    """What a form stands for. A model with no formula is for lists."""
    form = (form if model.formula else FOR_LISTS.get(form, form)) or "pairs"
    forms = [each for each in FORMS if model.formula or each != "predict"]
    if form not in forms:
        raise unknown("form", form, forms, " of SQL")
    return form


@dataclass(frozen=True)
class Printer:
    dialect: Dialect
    schema: Schema
    model: Model
    asked: ListPlan = field(default_factory=ListPlan)  # the caller's filters, and any stored tables

    def sql(self, form: str, k: int | None = None, method: str = "baseline") -> str:
        """One statement, under a comment that names the model."""
        self._refuse_idle_filters(form)
        if form.endswith("macro"):
            asked = form.removesuffix("macro").rstrip("_")
            name = f"{asked}_items" if asked else f"similar_{self.model.of}"
            return self.macro(name, asked or "neighbours")
        if form.startswith("dbt"):
            return self._dbt_model(form, k)
        return self._heading() + self._compose(*self._question(form, k, method))

    def _refuse_idle_filters(self, form: str) -> None:
        asked, is_one_list = self.asked, form.startswith(("recommend", "basket"))
        takes_filters = form in (*LIST_FORMS, "neighbours", "macro")
        has_filters = asked.among or asked.exclude
        if (asked.families and not is_one_list) or (has_filters and not takes_filters):
            raise Error(f"The form {form!r} has no place for that filter. Leave it out.")

    def _heading(self) -> str:
        label = "".join(each if each.isprintable() else " " for each in str(self.model))
        return f"-- {label}, comparing {self.model.of}\n"

    def _compose(self, step: str, plan: Plan) -> str:
        return compose(step, self.dialect, self.schema, plan)

    def _question(self, form: str, k: int | None, method: str) -> tuple[str, Plan]:
        """A form's last step, and its plan."""
        marks, stored = self.dialect.marks, self.asked.tables.get("neighbours")
        if form == "pairs":
            return "similarity", self._similarity(tables={"scores": stored} if stored else {})
        if form == "top":
            plan = self._similarity(k=k if stored else k or STORED_K)
            return "stored.lists" if stored else "neighbours", plan
        if form == "neighbours":
            id, limit = marks("id", "k")
            plan = self._similarity(seeds=f"= {id}", limit=str(k or limit))
            return "stored.nearest" if stored else "nearest", plan
        if form == "between":
            id, neighbour_id = marks("id", "neighbour_id")
            plan = self._similarity(seeds=f"= {id}", other=f"= {neighbour_id}")
            return "stored.between" if stored else "similarity", plan
        if form == "predict":
            return "predict", self._prediction(k, method, *marks("user", "item"))
        who, n = marks("user" if form == "recommend" else "basket", "n")
        has_reasons = form == "recommend" and not self.model.voting.fills
        return "user_list" if has_reasons else "recommend", self._one_list(form, who, n, k)

    def _similarity(self, **more: object) -> SimilarityPlan:
        among, exclude, tables = self.asked.among, self.asked.exclude, self.asked.tables
        plan = SimilarityPlan(self.model.of, self.model.formula, among=among, exclude=exclude)
        return replace(plan, **{"tables": tables, **more})  # type: ignore[arg-type]

    def _prediction(self, k: int | None, method: str, user: str, item: str) -> Plan:
        pair = [self.schema.user.typed(user), self.schema.item.typed(item)]
        id, rater = pair if self.model.of == "users" else pair[::-1]
        plan = replace(prediction_plan(self.model, method, k), tables=self.asked.tables)
        return replace(plan, seeds=f"= {id}", requests=f"SELECT {id}, {rater}")

    def _lists(self, n: str, k: int | None = None) -> ListPlan:
        model = self.model
        plan = replace(self.asked, of=model.of, voting=model.voting, limit=n, standalone=True)
        plan = replace(plan, shortlist=f"{SHORTLIST} * {n}")
        return replace(plan, similarity=SimilarityPlan(model.of, model.formula, k=k or STORED_K))

    def _one_list(self, form: str, who: str, n: str, k: int | None = None) -> ListPlan:
        if form == "recommend":
            return replace(self._lists(n, k), user=who)
        if self.model.of != "items":
            raise Error("A basket has no similar users. Use a similarity of items.")
        if self.dialect.has_macros and (declared := self.schema.item.declared):
            who = f"CAST({who} AS {declared}[])"
        return replace(self._lists(n, k), basket=self.dialect.elements.format(who))

    def macro(self, name: str, form: str) -> str:
        """The statement that creates a table macro, or a function on PostgreSQL."""
        model, schema, asked = self.model, self.schema, self.asked
        if form not in get_args(MacroForm):
            raise unknown("form", form, get_args(MacroForm), " of macro")
        if not self.dialect.has_macros:
            use = Advice(f"sql({form!r})", f"sqlsim sql --form {form}")
            raise Error(f"{self.dialect.name} has no table macros. Use ", use, " with parameters.")
        self._refuse_idle_filters(form)
        numbers: dict[str, object] = {}
        if form == "neighbours":
            seed, limit, seed_axis = "seed_id", "k", model.of
            plan = self._similarity(seeds="= seed_id", limit="k")
            if isinstance(model, Definition) and not asked.has_links:
                formula, defaults = model.with_arguments(schema.kind)
                plan, numbers = replace(plan, formula=formula), dict(defaults)
            select = self._compose("stored.nearest" if asked.has_links else "nearest", plan)
        elif asked.has_links:
            seed, seed_axis = ("seed_id", "users") if form == "recommend" else ("seed_ids", "items")
            select, limit = self._compose("recommend", self._one_list(form, seed, "n")), "n"
        else:
            raise Error("A macro of lists reads a stored table. Build one, and make it from that.")

        queries = [None if schema.table else schema.relation, asked.among, asked.exclude]
        queries += [asked.families]
        if taken := {seed, limit, *numbers} & bare_names("\n".join(filter(None, queries))):
            raise Error(
                f"The query names {min(taken)!r}, which the macro's own argument would replace."
                " Put its table's name before it, or read from a view."
            )
        return self._heading() + render(
            "macro",
            self.dialect,
            name=name,
            form=form,
            seed=seed,
            seed_type=schema.type_of(seed_axis, self.dialect),
            id_type=schema.type_of(model.of if form == "neighbours" else "items", self.dialect),
            limit=limit,
            numbers=numbers,
            has_queries=any(queries),
            select=select,
        )

    def _dbt_model(self, form: str, k: int | None) -> str:
        """dbt runs its models through Jinja, so any braces in the user's own names are guarded."""
        table = self.schema.table
        schema = replace(self.schema, unique=False, clean=False)
        printer = replace(self, schema=replace(schema, relation=DBT_SOURCE) if table else schema)
        if form == "dbt_lists":
            plan = replace(self._lists(str(k or 10)), users=ANYONE)
            sql = printer._compose("recommend_all", plan)
        else:
            whole = SimilarityPlan(self.model.of, self.model.formula, k=k)
            sql = printer._compose("neighbours" if k else "similarity", whole)
        sql = self._heading() + "\0config\0\n\n" + sql
        sql = "".join("{{ '{' }}" if character == "{" else character for character in sql)
        model = f"ref(var('sqlsim_source', {table.name if table else None!r}))"
        sql = sql.replace(DBT_SOURCE, "{{ " + model + " }}")
        return sql.replace("\0config\0", "{{ config(materialized='table') }}")
