"""Predict ratings from the neighbours that have one to give."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, get_args

from sqlsim.engines.base import Row
from sqlsim.errors import Error, Option, unknown
from sqlsim.models.model import Model
from sqlsim.models.parameters import count
from sqlsim.query.plans import PredictionPlan
from sqlsim.results import Prediction, Rows
from sqlsim.serve.links import Links
from sqlsim.source.checks import require_ratings

MethodName = Literal["baseline", "weighted_mean", "mean_centred", "z_score"]
METHODS: tuple[MethodName, ...] = get_args(MethodName)


def prediction_plan(
    model: Model, method: str = "baseline", k: int | None = None, scale: Any = None
) -> PredictionPlan:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    assert model.formula
    voters = count("k", model.tuning.voters if k is None else k)
    # A weighted mean has no centre for weak neighbours to stay near.
    prior = 0.0 if method == "weighted_mean" else float(model.tuning.prior)
    return PredictionPlan(model.of, model.formula, method, voters, prior, scale and _checked(scale))


def _checked(scale: Any) -> tuple[float, float]:
    try:
        lowest, highest = map(float, scale)
    except (TypeError, ValueError):
        lowest, highest = 1, 0
    if not lowest <= highest:
        raise Error(Option("scale"), f" must be (lowest, highest), not {scale!r}.")
    return lowest, highest


def predict(links: Links, given: list[Row], plan: PredictionPlan) -> Rows[Prediction]:
    """A prediction for each (user, item), in order."""
    require_ratings(links.origin)
    with links.for_many() as links:
        users, items = links.data.schema.user, links.data.schema.item
        held = [(users.inward(user), items.inward(item)) for user, item in given]
        requests = [pair if plan.of == "users" else pair[::-1] for pair in dict.fromkeys(held)]
        rows = links.route.predictions(plan, requests, links.blocks) if requests else []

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
