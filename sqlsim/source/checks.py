"""Say what is wrong with an id or a row."""

from collections.abc import Iterable
from typing import Any

from sqlsim.errors import Error, Option, UnknownId
from sqlsim.models.metric.definition import Definition
from sqlsim.query.formula import Formula
from sqlsim.query.plans import Plan
from sqlsim.source.dataset import Dataset


def require_ids(place: Dataset, axis: str, given: Iterable[Any]) -> None:
    """Raise UnknownId unless every id has ratings."""

    def found(held: Iterable[Any]) -> set[Any]:
        rows = place.rows("queries/known_ids", Plan(axis, seeds=place.one_of(held)))
        return {ids.inward(each) for (each,) in rows}

    ids = place.schema.ids(axis)
    wanted = [(each, ids.inward(each)) for each in given]
    known = found(held for _, held in wanted)
    for each, held in wanted:
        if held not in known and not found([held]):  # the database may match more loosely
            raise _unknown(place, axis, each, held)


def _unknown(place: Dataset, axis: str, given: Any, held: Any) -> UnknownId:
    spellings = [held]
    if isinstance(held, str) and place.schema.ids(axis).kind == "text":
        spellings += [held.strip(), held.lower(), held.upper(), held.title()]
        spellings += [held.replace("-", "")]  # as some frameworks keep a UUID
        spellings += ["0" * zeros + held.lstrip("0") for zeros in range(8)]
    plan = Plan(axis, seeds=place.one_of(spellings), other=place.listed([held]))
    near = [each for (each,) in place.rows("queries/near_ids", plan)]
    near.sort(key=lambda each: each not in spellings)
    remedy = f"Ids near it: {', '.join(map(repr, near))}." if near else "No row is usable."
    return UnknownId(f"The {axis[:-1]} {given!r} has no ratings. {remedy}")


def require_ratings(place: Dataset) -> None:
    if place.schema.kind != "ratings":
        raise Error(
            "This data has no ratings to predict. Name its rating column, or use recommend."
        )


def refuse_as_target(place: Dataset, name: str) -> None:
    """A table of ours may be the source too, and replacing it would lose the source."""
    table = place.schema.table
    if table and table.ours and table.name.lower() == str(name).lower():
        raise Error(f"The {table.kind} {table.name!r} holds the ratings. Choose another name.")


def refuse_all_text(place: Dataset) -> None:
    """The wrong column would leave every row out, and every list empty."""
    if place.schema.rating_may_be_text and not place.has_rows():
        for (text,) in place.rows("queries/first_text"):
            raise Error(
                f"The column {place.schema.rating!r} holds no numbers, but text such as {text!r}."
                " Name another, or leave it out with ",
                Option("rating", False),
                ".",
            )


def refuse_repeats(place: Dataset) -> None:
    if place.schema.duplicates == "error" and not place.schema.unique:
        for user, item in place.rows("queries/first_repeat"):
            raise Error(
                f"User {user!r} has item {item!r} more than once. Remove the repeats, or set ",
                Option("duplicates"),
                " to latest, mean, sum or max.",
            )


def refuse_all_ones(place: Dataset, model: Definition) -> None:
    """Such a column only marks pairs, and would make `cosine` choose norms that always give 1."""
    chooses = model.metric == "cosine" and model.parameters.get("norms", "auto") == "auto"
    is_rated = chooses and place.schema.kind == "ratings" and not model.formula.custom
    if is_rated and not place.has_rows(where="rating <> 1") and place.has_rows():
        raise Error(
            "Every rating is 1, so they say nothing of taste. Leave the column out with ",
            Option("rating", False),
            ".",
        )


def refuse_negatives(place: Dataset, formula: Formula) -> None:
    if not (formula.non_negative and place.schema.kind == "ratings"):
        return
    # Merging repeats is slow, and cannot make a negative rating out of others.
    if place.has_rows(where="rating < 0"):
        for user, item, rating in place.rows("queries/first_negative"):
            raise Error(
                f"This metric cannot take negative ratings, and user {user!r} has {rating:g}"
                f" for item {item!r}. Filter them out with a query, or use another metric."
            )
