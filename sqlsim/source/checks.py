"""Say what is wrong with an id or a row."""

from collections.abc import Iterable
from typing import Any

from sqlsim.errors import Advice, Error, Option, Part, UnknownId
from sqlsim.models.metric.definition import Definition
from sqlsim.query.formula import Formula
from sqlsim.query.plans import Plan
from sqlsim.source.dataset import Dataset


def require_ids(data: Dataset, axis: str, given: Iterable[Any], *others: Dataset) -> None:
    """Raise UnknownId unless every id has rows, here or in one of the others."""

    def found(held: Iterable[Any]) -> set[Any]:
        rows = data.rows("checks.known_ids", Plan(axis), ids=data.one_of(held))
        return {ids.inward(each) for (each,) in rows}

    ids = data.schema.ids(axis)
    wanted = [(each, ids.inward(each)) for each in given]
    known = found(held for _, held in wanted)
    for each, held in wanted:
        if held not in known and not found([held]):  # the database may match more loosely
            if not others:
                raise _unknown(data, axis, each, held)
            require_ids(others[0], axis, [each], *others[1:])


def _unknown(data: Dataset, axis: str, given: Any, held: Any) -> UnknownId:
    is_title = isinstance(given, str) and any(map(str.isalpha, given))
    how = Advice('call titled("titles.csv") on the model', "add --labels titles.csv")
    by_title: tuple[Part, ...] = (
        " To ask by title, ",
        how,
        ". With titles in the attributes, no file is needed.",
    )
    if is_title and data.schema.ids(axis).kind in ("integer", "real", "decimal"):
        return UnknownId(f"The {axis[:-1]} {given!r} has no ratings: ids are numbers.", *by_title)
    spellings = [held]
    if isinstance(held, str) and data.schema.ids(axis).kind == "text":
        spellings += [held.strip(), held.lower(), held.upper(), held.title()]
        spellings += [held.replace("-", "")]  # as some frameworks keep a UUID
        spellings += ["0" * zeros + held.lstrip("0") for zeros in range(8)]
    named = {"spellings": data.one_of(spellings), "id_asked": data.listed([held])}
    near = [each for (each,) in data.rows("checks.near_ids", Plan(axis), None, **named)]
    near.sort(key=lambda each: each not in spellings)
    remedy = f"Ids near it: {', '.join(map(repr, near))}." if near else "No row is usable."
    if not (is_title and " " in given.strip() and near and " " not in "".join(map(str, near))):
        by_title = ()
    return UnknownId(f"The {axis[:-1]} {given!r} has no ratings. {remedy}", *by_title)


def require_ratings(data: Dataset) -> None:
    if data.schema.kind != "ratings":
        raise Error(
            "This data has no ratings to predict. Name its rating column, or use recommend."
        )


def require_inputs(data: Dataset, model: Definition, has_attributes: bool) -> None:
    if model.formula.of_words and not has_attributes:
        raise Error(
            "Nothing describes the items. Name their table with ", Option("attributes="), "."
        )
    timed = data.having(carries_time=True)
    if model.reads_time and not (
        data.schema.time and (timed.has_rows("rated_at IS NOT NULL") or data.is_empty())
    ):
        needs = f"The metric {model.metric} needs to know when. Name a column of times with "
        raise Error(needs, Option("time="), ".")


def refuse_in_sql(formula: Formula | None) -> None:
    if formula and formula.of_words:
        raise Error(
            "sqlsim splits attributes into words outside the database, so no view or query can"
            " compare them live. Build a table, and read that."
        )


def refuse_as_target(data: Dataset, name: str) -> None:
    """A table of ours may be the source too, and replacing it would lose the source."""
    table = data.schema.table
    if table and table.ours and table.name.lower() == str(name).lower():
        raise Error(f"The {table.kind} {table.name!r} holds the ratings. Choose another name.")


def refuse_all_text(data: Dataset) -> None:
    """The wrong column would leave every row out, and every list empty."""
    if data.schema.rating_may_be_text and not data.has_rows():
        for (text,) in data.rows("checks.first_text"):
            raise Error(
                f"The column {data.schema.rating!r} holds no numbers, but text such as {text!r}."
                " Name another, or leave it out with ",
                Option("rating", False),
                ".",
            )


def refuse_repeats(data: Dataset) -> None:
    if data.schema.duplicates == "error" and not data.schema.unique:
        for user, item in data.rows("checks.first_repeat"):
            raise Error(
                f"User {user!r} has item {item!r} more than once. Remove the repeats, or set ",
                Option("duplicates"),
                " to latest, mean, sum or max.",
            )


def refuse_all_ones(data: Dataset, model: Definition) -> None:
    """Such a column only marks pairs, and would make `cosine` choose norms that always give 1."""
    chooses = model.metric == "cosine" and model.parameters.get("norms", "auto") == "auto"
    is_rated = chooses and data.schema.kind == "ratings" and not model.formula.custom
    if (
        is_rated
        and not model.formula.of_words
        and not data.has_rows(where="rating <> 1")
        and data.has_rows()
    ):
        raise Error(
            "Every rating is 1, so they say nothing of taste. Leave the column out with ",
            Option("rating", False),
            ".",
        )


def refuse_negatives(data: Dataset, formula: Formula) -> None:
    if formula.of_words or not (formula.non_negative and data.schema.kind == "ratings"):
        return
    # Merging repeats is slow, and cannot make a negative rating out of others.
    if data.has_rows(where="rating < 0"):
        for user, item, rating in data.rows("checks.first_negative"):
            raise Error(
                f"This metric cannot take negative ratings, and user {user!r} has {rating:g}"
                f" for item {item!r}. Filter them out with a query, or use another metric."
            )
