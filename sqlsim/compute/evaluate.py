"""Measure predictions and lists on held-out ratings, beside predictors that use no neighbours."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlsim.compute.everyone import all_lists
from sqlsim.compute.neighbourhood import Neighbourhood
from sqlsim.compute.placement import Site, Work, placed
from sqlsim.compute.predict import predicted, prediction_plan
from sqlsim.compute.recommend import Request
from sqlsim.compute.splits import Split, divide
from sqlsim.engines.base import Database
from sqlsim.errors import unknown
from sqlsim.models.defaults import STORED_K
from sqlsim.models.definition import define
from sqlsim.models.model import Model
from sqlsim.models.parameters import count
from sqlsim.progress import progress
from sqlsim.query.plan import Plan
from sqlsim.results import Rows
from sqlsim.source.checks import require_ratings
from sqlsim.source.place import locate
from sqlsim.source.source import Source

if TYPE_CHECKING:
    from sqlsim.source.copy import Copy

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
class Trial(Split):
    n: int = 10  # the length of a list
    k: int | None = None  # neighbours in a prediction, and behind a list
    method: str = "baseline"
    only: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Trial:
        names = [field.name for field in fields(cls)]
        for option in options.keys() - names:
            raise unknown("option", option, names, " for evaluate")
        if options.get("only") not in (None, *MEASURED):
            raise unknown("choice", options["only"], MEASURED, " for only")
        return cls(**options)


def evaluate(
    db: Database, source: Source, models: Mapping[str, Model], trial: Trial
) -> Rows[Quality]:
    here = locate(db, source, with_time=True)
    if trial.only == "ratings":
        require_ratings(here)
    rates, lists = trial.only != "lists" and source.kind == "ratings", trial.only != "ratings"
    n, k = count("n", trial.n), count("k", STORED_K if trial.k is None else trial.k)
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    users = "IN (SELECT user_id FROM test)"

    def note(predictor: str, measures: Mapping[str, float | None]) -> None:
        for measure, value in measures.items():
            results[predictor][measure] += [] if value is None else [value]

    with progress("Evaluating", trial.rounds * len(models)) as advance:
        for train in divide(here, trial):
            for name, model in models.items():
                near = Neighbourhood(train.db, Source("copied", user="id", item="rater"), model, k)
                with placed(train, Work("many", model.of, model.formula)) as site:
                    if rates:
                        plan = prediction_plan(model, trial.method, trial.k)
                        note(name, _errors(train, near, site, plan))
                    if lists:
                        note(name, _quality(train, all_lists(near, site, Request(n), users), n))
                advance(1)
            if rates:
                plan = prediction_plan(define("cosine", "items", "ratings", {}))
                note("baseline", _errors(train, None, Site(train, "sql"), plan))
            if lists:
                everyone = Plan(users=users, everyone=True, limit=str(n), liked=-1e100)
                popular = f"""SELECT *, rank() OVER (PARTITION BY user_id ORDER BY place) AS rank
                    FROM ({train.sql("stages/popular_lists", everyone)}) QUALIFY rank <= {n}"""
                note("popular", _quality(train, [popular], n))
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
    train: Copy, near: Neighbourhood | None, site: Site, plan: Plan
) -> dict[str, float | None]:
    pair = "user_id, item_id" if plan.of == "users" else "item_id, user_id"
    train.create("requests", f"FROM (SELECT {pair} FROM test) AS pairs (id, rater)")
    train.create("predicted", predicted(near, site, plan))
    [errors] = train.rows("queries/rating_errors")
    return dict(zip(("rmse", "mae"), errors, strict=True))


def _quality(train: Copy, blocks: Iterable[str], n: int) -> dict[str, float | None]:
    train.create("recommended", "SELECT user_id, item_id, 0 AS rank FROM test LIMIT 0")
    for block in blocks:
        train.db.rows(f"INSERT INTO recommended SELECT user_id, item_id, rank FROM ({block})")
    [quality] = train.rows("queries/list_quality", Plan(limit=str(n)))
    return dict(zip(("precision", "recall", "ndcg", "coverage"), quality, strict=True))
