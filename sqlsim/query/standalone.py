"""Standalone SQL, for any client of the database."""

from dataclasses import replace
from typing import Any

from sqlsim.errors import Error, unknown
from sqlsim.models.defaults import STORED_K
from sqlsim.models.definition import Definition
from sqlsim.models.parameters import count
from sqlsim.query.dialects import Dialect
from sqlsim.query.plan import compose
from sqlsim.query.renderer import Parameter
from sqlsim.source.source import Source, bare_names

FORMS = ("pairs", "top", "neighbours", "between", "predict", "recommend", "dbt", "macro")
OF_A_TABLE = {"neighbours": "stored_neighbours", "between": "stored_between"}
OWNED_ITEMS = "IN (SELECT item_id FROM _owned)"  # stages/votes.sql makes that stage first
DBT_SOURCE = "\0source\0"


def printed(
    dialect: Dialect,
    source: Source,
    definition: Definition,
    form: str = "pairs",
    k: int | None = None,
    table: str | None = None,
    **context: Any,
) -> str:
    """`table` holds stored neighbours. `context` is for the forms that predict and recommend."""
    if form not in FORMS:
        raise unknown("form", form, FORMS, " of SQL")
    of, formula = definition.of, context.pop("formula", definition.formula)
    k = k if k is None else count("k", k)
    if form == "macro":
        return macro_sql(dialect, source, definition, f"similar_{of}")
    if form == "dbt":
        return _dbt_model(dialect, source, definition, k)
    query, asked = _questions(definition, k)[form]
    tables = {"neighbours": table, "scores": table} if table else {}
    if table and form == "top" and k:
        tables["neighbours"] = f"(SELECT * FROM {table} WHERE rank <= {k}) AS best"
    query = OF_A_TABLE.get(form, query) if table else query
    return str(compose(query, dialect, source, of, formula, tables, **context | asked))


def _questions(definition: Definition, k: int | None) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each form's file in sql/queries/, and what it is asked."""
    of, seed = definition.of, Parameter("id", "=")
    pair = {"user": Parameter("user"), "item": Parameter("item"), "seeds": Parameter(of[:-1], "=")}
    user = Parameter("user", "=")
    lists = {"users": user, "seeds": user if of == "users" else OWNED_ITEMS, "n": Parameter("n")}
    return {
        "pairs": ("similarity", {}),
        "top": ("top_k", {"k": k or STORED_K}),
        "neighbours": ("neighbours", {"seeds": seed, "limit": k or Parameter("k")}),
        "between": ("similarity", {"seeds": seed, "other": Parameter("neighbour_id", "=")}),
        "predict": ("predict", pair),
        "recommend": ("recommend", {**lists, "k": k or STORED_K, "tuning": definition.tuning}),
    }


def macro_sql(dialect: Dialect, source: Source, definition: Definition, name: str) -> str:
    """A table macro of one id, with k and the metric's numbers as named arguments."""
    if not dialect.macro:
        raise Error(f"{dialect.name} has no table macros. Use sql('neighbours') with parameters.")
    formula, numbers = definition.with_arguments("ratings" if source.rating else "pairs")
    if taken := {"seed_id", "k", *numbers} & bare_names(source.relation):
        raise Error(
            f"The query names {min(taken)!r}, which the macro's own argument would replace."
            " Put its table's name before it, or read from a view."
        )
    select = compose(
        "neighbours", dialect, source, definition.of, formula, seeds="= seed_id", limit="k"
    )
    id_type = source.ids(definition.of).declared
    return compose(
        dialect.macro,
        dialect,
        source,
        definition.of,
        name=name,
        numbers=numbers,
        select=select,
        id_type=id_type,
    )


def _dbt_model(dialect: Dialect, source: Source, definition: Definition, k: int | None) -> str:
    """dbt runs its models through Jinja, so any braces in the user's own names are guarded."""
    placeheld = replace(source, relation=DBT_SOURCE, unique=False, clean=False)
    sql = printed(dialect, placeheld, definition, "top" if k else "pairs", k)
    guarded = "".join("{{ '{' }}" if character == "{" else character for character in sql)
    return guarded.replace(DBT_SOURCE, "{{ ref(var('sqlsim_source', 'ratings')) }}")
