"""A ranked list for a user or a basket."""

from dataclasses import dataclass, replace
from typing import Any

from sqlsim.compute.neighbourhood import Neighbourhood
from sqlsim.compute.predict import Method, predict
from sqlsim.errors import Error
from sqlsim.models.parameters import count
from sqlsim.query.standalone import OWNED_ITEMS
from sqlsim.results import Recommendation, Rows
from sqlsim.source.dataset import Dataset


@dataclass(frozen=True)
class Request:
    n: int | None = 10
    exclude: Any = None
    among: Any = None
    repeats: bool = False
    liked: float | None = None

    def context(self, neighbourhood: Neighbourhood, data: Dataset) -> dict[str, Any]:
        liked = neighbourhood.liked if self.liked is None else self.liked
        if not isinstance(liked, int | float | None):
            raise Error(f"liked must be the lowest rating that counts as liking, not {liked!r}.")
        return {
            "n": None if self.n is None else count("n", self.n),
            "k": neighbourhood.k,
            "repeats": self.repeats,
            "liked": liked,
            "tuning": neighbourhood.definition.tuning,
            "stored": bool(neighbourhood.table),
            **neighbourhood.origin.filters(data.source.item, self.exclude, self.among, data),
        }


def recommend(
    neighbourhood: Neighbourhood, user: Any, basket: Any, request: Request
) -> Rows[Recommendation]:
    origin, of = neighbourhood.origin, neighbourhood.definition.of
    if (user is None) == (basket is None):
        raise Error("Give either a user or a basket to recommend for.")
    if basket is not None and of != "items":
        raise Error("A basket has no similar users. Recommend from a similarity with of='items'.")
    data = origin if neighbourhood.table else origin.workplace()
    context = request.context(neighbourhood, data)
    axis, role = ("users", "users") if basket is None else ("items", "basket")
    who = data.one_of(data.source.ids(axis).all_inward([user] if basket is None else basket))
    with data.db.handle:
        rows = data.db.rows(lists_sql(neighbourhood, data, context | {role: who}))
        item, reason = data.source.item.outward, data.source.ids(of).outward
        if rows or data.rows("known_ids", axis, seeds=who):
            found = [
                Recommendation(
                    item(each),
                    score,
                    tuple(reason(r) for r in because if r is not None),
                    "neighbours",
                )
                for _, each, score, _, *because in rows
            ]
        else:
            popular = data.rows("popular", "items", **context)
            found = [Recommendation(item(each), score, (), "popular") for each, score in popular]
    return Rows(Recommendation._fields, found)


def lists_sql(neighbourhood: Neighbourhood, data: Dataset, context: dict[str, Any]) -> str:
    of, formula = neighbourhood.definition.of, neighbourhood.definition.formula
    seeds = context.get("basket") or context.get("users")
    wanted = seeds
    if of == "items" and "users" in context:
        seeds = OWNED_ITEMS
        if not neighbourhood.table:
            wanted = f"IN ({data.stage('owned', of, columns='item_id', **context)})"
    lists = neighbourhood.lists(data, wanted)
    return data.sql("recommend", of, None if lists else formula, lists, seeds=seeds, **context)


def recommend_by_rating(
    neighbourhood: Neighbourhood, user: Any, basket: Any, request: Request
) -> Rows[Recommendation]:
    """The same candidates, in the order of their predicted ratings."""
    if basket is not None:
        raise Error("A basket has no ratings to predict from. Use order='score'.")
    n = None if request.n is None else count("n", request.n)
    found = recommend(neighbourhood, user, None, replace(request, n=None))
    if found and found[0].basis != "popular":
        predicted = predict(neighbourhood, ((user, each.item) for each in found), Method())
        found[:] = (each._replace(score=p.rating) for each, p in zip(found, predicted, strict=True))
        found.sort(key=lambda each: -round(each.score, 12))
    return Rows(found.columns, found[:n])
