"""One ranked list: for a user, a basket, both or nobody."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from sqlsim.engines.base import Row
from sqlsim.errors import Error, Option
from sqlsim.models.parameters import count
from sqlsim.query.plans import Plan
from sqlsim.results import Recommendation, Rows
from sqlsim.serve.links import Neighbourhood
from sqlsim.source.dataset import Dataset, Values
from sqlsim.source.filters import Filters, families
from sqlsim.source.given import values_of
from sqlsim.source.ids import an_id

MOST_ROWS = 2**31 - 1
REASONS = 3


@dataclass(frozen=True)
class Request:
    """What a caller may ask of a list."""

    n: int | None = 10
    exclude: Any = None
    among: Any = None
    repeats: bool = False
    liked: float | None = None
    offset: int = 0
    one_per: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.liked, int | float | None):
            wanted = f" must be the lowest rating that counts as liking, not {self.liked!r}."
            raise Error(Option("liked"), wanted)
        if not isinstance(self.offset, Integral) or self.offset < 0:
            raise Error(Option("offset"), f" must be a whole number from 0, not {self.offset!r}.")

    @property
    def depth(self) -> int | None:
        """How many of the best have to be found."""
        return None if self.n is None else min(count("n", self.n) + int(self.offset), MOST_ROWS)

    def plan(self, near: Neighbourhood, place: Dataset) -> Plan:
        """All but whose list it is, and its length."""
        plan, filters = near.plan(), Filters.of(near.here, "items", self.among, self.exclude)
        among, exclude = filters.on(place)
        if plan.learned and self.liked is not None and self.liked < (plan.liked or 0):
            learnt = f"The recommender learned from ratings of {plan.liked or 0:g} and up, so "
            raise Error(learnt, Option("liked"), " can be no lower.")
        return replace(
            plan,
            items_among=among,
            items_exclude=exclude,
            catalogue=filters.among.query(place) if filters.among and plan.learned else None,
            families=families(near.here, place, self.one_per),
            repeats=bool(self.repeats),
            liked=plan.liked if self.liked is None else self.liked,
        )


def recommend(
    near: Neighbourhood, request: Request, user: Any = None, basket: Any = None
) -> Rows[Recommendation]:
    """With no user and no basket, the popular items."""
    with near.for_one_list() as site:
        near, place, values = near.ready(site), site.place, Values(site.place.db)
        plan = addressed(request.plan(near, place), place, values, user, basket, request.depth)
        if site.copy:
            plan = replace(plan, liked=place.liked() if plan.liked is None else plan.liked)
        if near.fit or (site.copy and not plan.popular):
            plan = replace(plan, formula=None, tables=near.tables(site, _voters(place, plan)))
        listed = _listed(place, plan, values, request.depth)
        is_lost = not (listed or plan.learned or plan.popular)
        if is_lost and not place.rows("queries/first_known", replace(plan, greets=True), values):
            listed = _listed(place, replace(plan, popular=True), values, request.depth)
    item, reason = near.here.schema.item.outward, near.here.schema.ids(plan.of).outward
    found = (
        Recommendation(item(each), score, tuple(map(reason, because[:REASONS])), basis)
        for (each, score, basis), because in list(listed.items())[request.offset :]
    )
    return Rows(Recommendation._fields, found)


def _voters(place: Dataset, plan: Plan) -> str | None:
    """A condition on the ids whose neighbours a list needs."""
    if plan.popular or plan.of == "users":
        return plan.users
    return f"IN (SELECT id FROM ({place.sql('stages/lists/owned', replace(plan, formula=None))}))"


def addressed(
    plan: Plan, place: Dataset, values: Values, user: Any, basket: Any, depth: int | None
) -> Plan:
    """The plan of one visitor's list."""
    if basket is not None and plan.of != "items":
        raise Error(
            "A basket has no similar users. Use a similarity with ", Option("of", "items"), "."
        )
    users = (
        None if user is None else f"= {values.add('user', place.schema.user.inward(an_id(user)))}"
    )
    return replace(
        plan,
        users=users,
        basket=None if basket is None else _basket(place, values, basket),
        limit=values.add("n", depth) if depth else None,
        popular=user is None and basket is None,
    )


def _basket(place: Dataset, values: Values, given: Any) -> str:
    ids, dialect = place.schema.item, place.db.dialect
    items = ids.all_inward(given)
    weighted = isinstance(given, Mapping)
    if values.binds and not weighted and all(type(each) in (int, str) for each in items):
        return dialect.elements.format(values.add("basket", json.dumps(items)))
    weights = map(_weight, given.values()) if weighted else [1] * len(items)
    return values_of(place, dict(zip(items, weights, strict=True)).items(), ids, None)


def _weight(given: Any) -> float:
    if not (isinstance(given, Real | Decimal) and 0 <= float(given) <= 1e100):
        raise Error(f"A weight in a basket must be a number from 0, not {given!r}.")
    return float(given)


def _listed(place: Dataset, plan: Plan, values: Values, depth: int | None) -> dict[Row, list[Any]]:
    """Each (item, score, basis) in order, with its reasons."""
    query = "queries/list" if plan.popular else "queries/list_with_reasons"
    listed: dict[Row, list[Any]] = {}
    # Items that nobody has had come last, so they are looked for only if there is room.
    for attempt in (replace(plan, catalogue=None), plan) if plan.catalogue else (plan,):
        listed = {}
        for row in place.rows(query, attempt, values):
            because = listed.setdefault(row[:3], [])
            if len(row) > 3 and row[3] is not None:
                because.append(row[3])
        if len(listed) == depth:
            break
    return listed
