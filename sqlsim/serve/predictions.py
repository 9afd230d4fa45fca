"""Predict ratings from the neighbours that have one to give."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, get_args

from sqlsim.engines.base import Row
from sqlsim.errors import Error, Option, unknown
from sqlsim.models.model import Model
from sqlsim.models.parameters import count
from sqlsim.query.plans import Method, Plan
from sqlsim.results import Prediction, Rows
from sqlsim.routes.choosing import Site
from sqlsim.serve.links import Neighbourhood
from sqlsim.source.checks import require_ratings
from sqlsim.source.given import values_of

if TYPE_CHECKING:
    from sqlsim.source.snapshot import Snapshot

MethodName = Literal["baseline", "weighted_mean", "mean_centred", "z_score"]
METHODS: tuple[MethodName, ...] = get_args(MethodName)


def prediction_plan(
    model: Model, method: str = "baseline", k: int | None = None, scale: Any = None
) -> Plan:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    assert model.formula
    voters = count("k", model.tuning.voters if k is None else k)
    # A weighted mean has no centre for weak neighbours to stay near.
    prior = 0.0 if method == "weighted_mean" else float(model.tuning.prior)
    how = Method(method, voters, prior, scale and _checked(scale))
    return Plan(model.of, replace(model.formula, wants_biases=True), method=how)


def _checked(scale: Any) -> tuple[float, float]:
    try:
        lowest, highest = map(float, scale)
    except (TypeError, ValueError):
        lowest, highest = 1, 0
    if not lowest <= highest:
        raise Error(Option("scale"), f" must be (lowest, highest), not {scale!r}.")
    return lowest, highest


def predict(near: Neighbourhood, given: list[Row], plan: Plan) -> Rows[Prediction]:
    """A prediction for each (user, item), in order."""
    require_ratings(near.here)
    with near.for_many() as site:
        users, items = site.place.schema.user, site.place.schema.item
        held = [(users.inward(user), items.inward(item)) for user, item in given]
        requests = [pair if plan.of == "users" else pair[::-1] for pair in dict.fromkeys(held)]
        if site.copy and requests:
            _make_requests(site.copy, plan.of, requests)
            rows = site.place.db.rows(predicted(near, site, plan)[0])
        else:
            rows = _in_place(near, site, requests, plan) if requests else []
    found = {(users.inward(user), items.inward(item)): rest for user, item, *rest in rows}
    predictions = Rows[Prediction](Prediction._fields)
    for pair, asked in zip(held, given, strict=True):
        rating, support = found[pair]
        if rating is None:
            raise Error("There are no ratings to predict from. Add some.")
        basis = "neighbours" if support else "baseline"
        predictions.append(Prediction(rating, support, basis, *asked))
    return predictions


def as_pairs(pairs: Iterable[Any]) -> list[Row]:
    try:
        return [(user, item) for user, item in pairs]
    except (TypeError, ValueError):
        raise Error("Give the pairs to predict as (user, item) tuples.") from None


def predicted(near: Neighbourhood | None, site: Site, *plans: Plan) -> list[str]:
    """Queries of predictions for a copy's table `requests`, of distinct (id, rater) pairs.

    There is one for each plan. Those differ only in their k, and share the search for neighbours.
    """
    copy, tables = site.copy, {"requests": "requests"}
    assert copy
    copy.create(
        "known", copy.sql("queries/expected_for_requests", replace(plans[0], tables=tables))
    )
    none = "SELECT id, rater, 0e0 AS weighted, 0e0 AS weight, 0 AS support FROM requests LIMIT 0"
    polls = {f"opinions_{at}": plan for at, plan in enumerate(plans)}
    for poll in polls:
        copy.create(poll, none)
    tables["expected_ratings"] = "known"
    for seeds, lists in near.whole_lists(site, "IN (SELECT id FROM requests)") if near else ():
        some = {"requests": f"(FROM requests WHERE id {seeds})"}
        for poll, plan in polls.items():
            block = replace(plan, tables={**tables, **lists, **some})
            if site.route == "kernel":
                from sqlsim.routes.kernel import opinions

                copy.db.insert(poll, opinions(copy, block))
            else:
                copy.db.rows(f"INSERT INTO {poll} {copy.sql('stages/predictions/opinions', block)}")
    return [
        copy.sql("queries/predict", replace(plan, tables=tables | {"opinions": poll}))
        for poll, plan in polls.items()
    ]


def _make_requests(copy: Snapshot, of: str, requests: list[Row]) -> None:
    import pyarrow as pa

    # Whole numbers go as text, since they may be larger than Arrow's.
    sides = zip(*requests, strict=True)
    columns = [[str(id) if type(id) is int else id for id in side] for side in sides]
    copy.db.register("asked", pa.table(columns, names=["id", "rater"]))
    typed = copy.sql("stages/source", Plan(of))  # which gives the columns the ratings' own types
    copy.create("requests", f"SELECT id, rater FROM ({typed}) LIMIT 0")
    copy.db.rows("INSERT INTO requests FROM asked")


def _in_place(near: Neighbourhood, site: Site, requests: list[Row], plan: Plan) -> list[Row]:
    place, ids = site.place, site.place.schema.ids
    asked = values_of(place, requests, ids(plan.of), ids(plan.raters))
    seeds = place.one_of({each for each, _ in requests})
    plan = replace(plan, tables=near.tables(site, seeds), seeds=seeds, requests=asked)
    return place.rows("queries/predict", plan)
