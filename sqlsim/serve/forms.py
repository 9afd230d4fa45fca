"""What standalone SQL can be asked: each form's parameters, filters and columns."""

import re
from secrets import token_hex
from typing import Any, Literal, NamedTuple, get_args

from sqlsim.errors import unknown
from sqlsim.models.model import Model
from sqlsim.query.scanning import around, bare
from sqlsim.query.user_sql import NAMED
from sqlsim.source.filters import LIKE_A_QUERY


class Parameter(NamedTuple):
    name: str  # in a printed query
    argument: str = ""  # in a macro
    type: str = ""  # {users} and {items} are the types of those ids, and {of} of the model's own
    default: str | None = None


class Question(NamedTuple):
    """The `Printer` has a method of the same name, which takes the parameters."""

    parameters: tuple[Parameter, ...] = ()
    filters: tuple[str, ...] = ()
    filtered: str | None = None  # the axis of its filters, if that is not the model's own
    columns: str = ""  # where it can be a macro


ID, K = Parameter("id", "seed_id", "{of}"), Parameter("k", "k", "INTEGER", "10")
USER, N = Parameter("user", "seed_id", "{users}"), Parameter("n", "n", "INTEGER", "10")
BASKET = Parameter("basket", "seed_ids", "{items}[]")
OFFSET = Parameter("offset", "skip", "INTEGER", "0")
REPEATS = Parameter("repeats", "repeats", "BOOLEAN", "false")
PAGE = (
    Parameter("user", "visitor", "{users}", "NULL"),
    Parameter("basket", "basket", "{items}[]", "NULL"),
    Parameter("weights", "weights", "{double}[]", "NULL"),
    N,
    OFFSET,
    REPEATS,
)
FILTERS = "among", "exclude"
LIST_FILTERS = *FILTERS, "families", "boost"
ALL_FILTERS = *LIST_FILTERS, "users", "exclude_pairs"
LIST = "item_id {items}, score {double}, basis TEXT"
BECAUSE = "because_1 {of}, because_2 {of}, because_3 {of}"
REASONS = f"rank INTEGER, {BECAUSE}"

QUESTIONS = {
    "pairs": Question(),
    "top": Question(),
    "neighbours": Question(
        (ID, K), FILTERS, None, "neighbour_id {of}, score {double}, overlap INTEGER"
    ),
    "between": Question((ID, Parameter("neighbour_id"))),
    "predict": Question((USER, Parameter("item"))),
    "recommend": Question((USER, N), LIST_FILTERS, "items", LIST),
    "basket": Question((BASKET, N), LIST_FILTERS, "items", LIST),
    "page": Question(PAGE, LIST_FILTERS, "items", f"{LIST}, {REASONS}"),
    "again": Question((USER, N, OFFSET), LIST_FILTERS, "items", f"{LIST}, {REASONS}"),
    "audience": Question(
        (Parameter("item", "seed_id", "{items}"), N, REPEATS),
        FILTERS,
        "users",
        "user_id {users}, score {double}, " + BECAUSE,
    ),
    "recommend_all": Question(
        (N,), ALL_FILTERS, "items", "user_id {users}, item_id {items}, score {double}, " + REASONS
    ),
    "dbt": Question(),
    "dbt_lists": Question((), ALL_FILTERS, "items"),
}
Form = Literal[
    "pairs", "top", "neighbours", "between", "predict", "recommend", "basket", "page",
    "again", "audience", "recommend_all", "macro", "recommend_macro", "basket_macro", "page_macro",
    "again_macro", "audience_macro", "recommend_all_macro", "dbt", "dbt_lists",
]  # fmt: skip
MacroForm = Literal[
    "neighbours", "recommend", "basket", "page", "again", "audience", "recommend_all"
]
FORMS: tuple[Form, ...] = get_args(Form)
FOR_LISTS = {None: "recommend", "macro": "recommend_macro", "dbt": "dbt_lists"}


def form_for(model: Model, form: str | None) -> str:
    """What a form stands for. A model with no formula is for lists."""
    form = (form if model.formula else FOR_LISTS.get(form, form)) or "pairs"
    lacking = "again" if model.formula else "predict"
    forms = [each for each in FORMS if asked_by(each) != lacking]
    if form not in forms:
        raise unknown("form", form, forms, " of SQL")
    return form


def asked_by(form: str) -> str:
    """The question of a form, which may be a macro of it."""
    return "neighbours" if form == "macro" else form.removesuffix("_macro")


class OwnParameters:
    """Each `:name` that has no value in a filter is one more parameter of the request."""

    def __init__(self) -> None:
        self.found: dict[str, Parameter] = {}
        self._token = token_hex(8)  # which no id can hold

    def held(self, given: Any) -> Any:
        """The filter with a NULL for each, so that the database can check it."""
        if not (isinstance(given, str) and LIKE_A_QUERY.match(code := bare(given))):
            return given
        marks = list(re.finditer(NAMED[1], code))
        for name in (mark[1] for mark in marks):
            cast = re.search(rf"(?i):{name}\s+AS\s+([\w ]+(?:\([\d, ]+\))?(?:\[\])?)\s*\)", code)
            declared = cast[1] if cast else "TEXT"
            self.found.setdefault(name, Parameter(name, f'"{name.lower()}"', declared, "NULL"))
        nulls = (f"(NULL /* {self._token} {mark[1]} */)" for mark in marks)
        return "".join(text + next(nulls, "") for text in around(given, marks))

    def marked(self, sql: str, marks: dict[str, str]) -> str:
        return re.sub(rf"\(NULL /\* {self._token} (\w+) \*/\)", lambda null: marks[null[1]], sql)
