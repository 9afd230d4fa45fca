"""From the ratings and a model to the rows of its tables."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sqlsim.engines.base import Row
from sqlsim.models.learned.description import Learned
from sqlsim.models.model import Model
from sqlsim.query.plans import Plan
from sqlsim.routes.choosing import Site
from sqlsim.routes.scorer import scorer_at
from sqlsim.source.checks import refuse_negatives
from sqlsim.source.outsized import find_outsized

if TYPE_CHECKING:
    import pyarrow as pa


class Fit(NamedTuple):
    """Rows are an Arrow table or, for work in the user's database, a query."""

    model: Model  # with whatever it chose
    lists: pa.Table | str  # id, neighbour_id, score, overlap, rank
    items: pa.Table | str  # item_id, score, rank, and a recommender's bonus and rise
    liked: float | None
    outsized: Sequence[Row] = ()  # users, as stages/outsized.sql gives them


def fit(site: Site, model: Model, k: int) -> AbstractContextManager[Fit]:
    """Any queries in the result can be run until the block ends."""
    if isinstance(model, Learned):
        from sqlsim.build.learning import learn

        return learn(site, model)
    return nullcontext(_on_a_copy(site, model, k) if site.copy else _in_place(site, model, k))


def _on_a_copy(site: Site, model: Model, k: int) -> Fit:
    from concurrent.futures import ThreadPoolExecutor

    scorer = scorer_at(site, model)
    with ThreadPoolExecutor(1) as meanwhile:  # for the moments when a core would be idle
        summary = meanwhile.submit(scorer.summary)
        outsized = meanwhile.submit(scorer.outsized)
        lists = scorer.best(k)
        liked, items = summary.result()
    return Fit(model, lists, items, liked, outsized.result())


def _in_place(site: Site, model: Model, k: int) -> Fit:
    place, plan = site.place, Plan(model.of, model.formula, k=k)
    assert plan.formula
    refuse_negatives(place, plan.formula)
    exact = plan.shifts and not place.rows("queries/first_inexact", plan)
    plan = place.each_pair_once(replace(plan, exact=exact))
    liked = place.liked()
    items = place.sql("stages/lists/popularity", Plan(liked=liked))
    return Fit(model, place.sql("queries/top_k", plan), items, liked, find_outsized(place))
