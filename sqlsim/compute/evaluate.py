"""Measure predictions and lists on held-out ratings, beside predictors that use no neighbours."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from statistics import fmean
from typing import Any, NamedTuple

from sqlsim.compute.everyone import lists_by_block
from sqlsim.compute.neighbourhood import Neighbourhood
from sqlsim.compute.predict import Method, predict_requests, require_ratings
from sqlsim.compute.recommend import Request
from sqlsim.compute.splits import Split, divide
from sqlsim.errors import unknown
from sqlsim.models.defaults import STORED_K
from sqlsim.models.definition import Definition, define
from sqlsim.models.parameters import count
from sqlsim.progress import progress
from sqlsim.results import Rows
from sqlsim.source.origin import Origin
from sqlsim.source.snapshot import Snapshot

MEASURED = ("ratings", "lists")


class Quality(NamedTuple):
    """Means over the rounds. What does not apply is None."""

    predictor: str
    rmse: float | None = None
    mae: float | None = None
    precision: float | None = None
    recall: float | None = None
    ndcg: float | None = None
    coverage: float | None = None  # the share of the items that is in someone's list


@dataclass(frozen=True)
class Plan(Split):
    n: int = 10  # the length of a list
    k: int | None = None  # neighbours in a prediction, and behind a list
    method: str = "baseline"
    only: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Plan":
        names = [field.name for field in fields(cls)]
        for option in options.keys() - names:
            raise unknown("option", option, names, " for evaluate")
        if options.get("only") not in (None, *MEASURED):
            raise unknown("choice", options["only"], MEASURED, " for only")
        return cls(**options)


def evaluate(origin: Origin, definitions: Mapping[str, Definition], plan: Plan) -> Rows[Quality]:
    if plan.only == "ratings":
        require_ratings(origin)
    rates, lists = plan.only != "lists" and bool(origin.source.rating), plan.only != "ratings"
    n, k = count("n", plan.n), count("k", STORED_K if plan.k is None else plan.k)
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def note(predictor: str, measures: Mapping[str, float | None]) -> None:
        for measure, value in measures.items():
            results[predictor][measure] += [] if value is None else [value]

    with progress("Evaluating", plan.rounds * len(definitions)) as advance:
        for train, data in divide(origin, plan):
            for name, definition in definitions.items():
                near = Neighbourhood(train, definition, k)
                if rates:
                    note(name, _errors(data, definition, Method(plan.method, plan.k), near))
                if lists:
                    users = "IN (SELECT user_id FROM test)"
                    note(name, _quality(data, lists_by_block(near, data, Request(n), users), n))
                advance(1)
            if rates:
                note(
                    "baseline",
                    _errors(data, define("cosine", "items", "ratings", {}), Method(), None),
                )
            if lists:
                note("popular", _quality(data, [data.sql("popular_lists", "users", n=n)], n))
    return Rows(
        Quality._fields,
        (
            Quality(
                name, **{measure: fmean(values) for measure, values in measures.items() if values}
            )
            for name, measures in results.items()
        ),
    )


def _errors(
    data: Snapshot, definition: Definition, method: Method, near: Neighbourhood | None
) -> dict[str, float | None]:
    pair = "user_id, item_id" if definition.of == "users" else "item_id, user_id"
    data.create("requests", f"FROM (SELECT {pair} FROM test) AS pairs (id, rater)")
    predict_requests(near, data, definition.of, method.context(definition))
    [errors] = data.rows("rating_errors", "users")
    return dict(zip(("rmse", "mae"), errors, strict=True))


def _quality(data: Snapshot, blocks: Iterable[str], n: int) -> dict[str, float | None]:
    data.create("recommended", "SELECT user_id, item_id, 0 AS rank FROM test LIMIT 0")
    for block in blocks:
        data.db.rows(f"INSERT INTO recommended SELECT user_id, item_id, rank FROM ({block})")
    [quality] = data.rows("list_quality", "users", n=n)
    return dict(zip(("precision", "recall", "ndcg", "coverage"), quality, strict=True))
