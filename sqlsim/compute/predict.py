"""Predict ratings from the neighbours that have one to give."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from sqlsim.compute.costs import VOTES_A_SECOND
from sqlsim.compute.neighbourhood import Neighbourhood
from sqlsim.compute.placement import repays_kernel
from sqlsim.engines.base import Row
from sqlsim.errors import Error, unknown
from sqlsim.models.definition import Definition
from sqlsim.models.parameters import count
from sqlsim.results import Prediction, Rows
from sqlsim.source.dataset import Dataset
from sqlsim.source.snapshot import Snapshot

METHODS = ("baseline", "weighted_mean", "mean_centred", "z_score")
USUAL_PROFILE = 200  # ratings, for a rough cost
PAIRS_IN_A_QUERY = 400  # SQLite allows 500 terms in a UNION


@dataclass(frozen=True)
class Method:
    name: str = "baseline"
    k: int | None = None
    scale: tuple[float, float] | None = None

    def context(self, definition: Definition) -> dict[str, Any]:
        if self.name not in METHODS:
            raise unknown("method", self.name, METHODS)
        tuning = definition.tuning
        return {
            "formula": replace(definition.formula, wants_biases=True),
            "method": self.name,
            "voters": count("k", tuning.voters if self.k is None else self.k),
            # A weighted mean has no centre for weak neighbours to stay near.
            "prior": 0.0 if self.name == "weighted_mean" else float(tuning.prior),
            "scale": self.scale and _checked(self.scale),
        }


def _checked(scale: Any) -> tuple[float, float]:
    try:
        lowest, highest = map(float, scale)
    except (TypeError, ValueError):
        lowest, highest = 1, 0
    if not lowest <= highest:
        raise Error(f"scale must be (lowest, highest), not {scale!r}.")
    return lowest, highest


def require_ratings(data: Dataset) -> None:
    if not data.source.rating:
        raise Error(
            "This data has no ratings to predict. Name its rating column, or use recommend."
        )


def predict(neighbourhood: Neighbourhood, pairs: Iterable[Any], method: Method) -> Rows[Prediction]:
    origin, of = neighbourhood.origin, neighbourhood.definition.of
    require_ratings(origin)
    context = method.context(neighbourhood.definition)
    given = _pairs(pairs)
    data = origin.workplace()
    users, items = data.source.user, data.source.item
    held = [(users.inward(user), items.inward(item)) for user, item in given]
    requests = [pair if of == "users" else pair[::-1] for pair in dict.fromkeys(held)]
    with data.db.handle:
        rows: Iterable[Row]
        if requests and isinstance(data, Snapshot):
            rows = _in_snapshot(neighbourhood, data, requests, context)
        else:
            rows = _in_place(neighbourhood, data, requests, context)
        found = {(users.inward(user), items.inward(item)): rest for user, item, *rest in rows}
    predictions = Rows[Prediction](Prediction._fields)
    for pair, asked in zip(held, given, strict=True):
        rating, support = found[pair]
        if rating is None:
            raise Error("There are no ratings to predict from. Add some.")
        predictions.append(
            Prediction(rating, support, "neighbours" if support else "baseline", *asked)
        )
    return predictions


def _pairs(pairs: Iterable[Any]) -> list[tuple[Any, Any]]:
    try:
        return [(user, item) for user, item in pairs]
    except (TypeError, ValueError):
        raise Error("Give the pairs to predict as (user, item) tuples.") from None


def _in_snapshot(
    neighbourhood: Neighbourhood, data: Snapshot, requests: list[Row], context: dict[str, Any]
) -> list[Row]:
    import pyarrow as pa

    # Whole numbers go as text, since they may be larger than Arrow's.
    sides = zip(*requests, strict=True)
    columns = [[str(id) if type(id) is int else id for id in side] for side in sides]
    data.db.register("asked", pa.table(columns, names=["id", "rater"]))
    # The empty first half gives the columns the ratings' own types.
    typed = data.stage("source", neighbourhood.definition.of, columns="id, rater")
    data.create("requests", f"({typed} LIMIT 0)")
    data.db.rows("INSERT INTO requests FROM asked")
    predict_requests(neighbourhood, data, neighbourhood.definition.of, context)
    return data.db.rows("FROM predicted")


def predict_requests(
    neighbourhood: Neighbourhood | None, data: Snapshot, of: str, context: dict[str, Any]
) -> None:
    """From the snapshot's table `requests`, of distinct (id, rater) pairs, to `predicted`."""
    expected = data.stage("expected", of, arguments={"of_rows": "ratings"}, **context)
    data.create("known", f"FROM ({expected}) WHERE rater IN (SELECT rater FROM requests)")
    tables = {"ratings_expected": "known", "requests": "requests"}
    data.db.rows(
        "CREATE OR REPLACE TABLE opinions AS"
        " SELECT id, rater, 0e0 AS departure, 0 AS support FROM requests LIMIT 0"
    )
    wanted = "IN (SELECT id FROM requests)"
    for seeds, lists in neighbourhood.whole_lists(data, wanted) if neighbourhood else ():
        block = {**tables, **lists, "requests": f"(FROM requests WHERE id {seeds})"}
        data.db.rows(f"INSERT INTO opinions {_opinions(data, of, block, context)}")
    data.create(
        "predicted", data.sql("predict", of, tables=tables | {"opinions": "opinions"}, **context)
    )


def _opinions(data: Snapshot, of: str, tables: dict[str, str], context: dict[str, Any]) -> str:
    votes = data.db.value("SELECT count(*) FROM requests") * USUAL_PROFILE
    if repays_kernel(data, lambda: votes / VOTES_A_SECOND):
        from sqlsim.compute import kernel_votes

        return kernel_votes.opinions(data, of, tables, context)
    return data.stage("opinions", of, tables=tables, **context)


def _in_place(
    neighbourhood: Neighbourhood, data: Dataset, requests: list[Row], context: dict[str, Any]
) -> Iterator[Row]:
    for start in range(0, len(requests), PAIRS_IN_A_QUERY):
        pairs = requests[start : start + PAIRS_IN_A_QUERY]
        seeds = data.one_of({each for each, _ in pairs})
        tables = neighbourhood.lists(data, seeds)
        yield from data.rows(
            "predict",
            neighbourhood.definition.of,
            tables=tables,
            seeds=seeds,
            pairs=pairs,
            **context,
        )
