"""Ranked lists: for a user, a basket, both or nobody, or for many users at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Integral
from typing import Any

from sqlsim.engines.base import Row
from sqlsim.errors import Error, Option
from sqlsim.models.parameters import count
from sqlsim.query.plans import ANYONE, SHORTLIST, ListPlan
from sqlsim.query.renderer import changed
from sqlsim.results import Reasons, Recommendation, Rows, named_rows
from sqlsim.serve.baskets import basket_of
from sqlsim.serve.links import Links
from sqlsim.source.dataset import Dataset, Values
from sqlsim.source.filters import Filters, factors, families, pairs, selection
from sqlsim.source.ids import an_id

MOST_ROWS = 2**31 - 1
REASONS = 3
LIST_COLUMNS = ("user_id", "item_id", "score", "rank", "because_1", "because_2", "because_3")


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
    boost: Any = None
    again: bool = False
    users: Any = None  # among many users' lists, whose
    exclude_pairs: Any = None
    in_order: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.liked, int | float | None):
            wanted = f" must be the lowest rating that counts as liking, not {self.liked!r}."
            raise Error(Option("liked"), wanted)
        if not isinstance(self.offset, int | Integral) or self.offset < 0:
            raise Error(Option("offset"), f" must be a whole number from 0, not {self.offset!r}.")

    @property
    def depth(self) -> int | None:
        """How many of the best have to be found."""
        return None if self.n is None else min(count("n", self.n) + int(self.offset), MOST_ROWS)

    def plan(self, links: Links) -> ListPlan:
        """All but whose list it is, its length and its links."""
        data, voting, learnt = links.data, links.model.voting, links.liked or 0
        filters = Filters.of(links.origin, "items", self.among, self.exclude)
        among, exclude = filters.on(data)
        if not links.model.formula and self.liked is not None and self.liked < learnt:
            why = f"The recommender learned from ratings of {learnt:g} and up, so "
            raise Error(why, Option("liked"), " can be no lower.")
        if self.again and not voting.fills:
            raise Error("A similarity knows nothing of habits. Ask a recommender what comes again.")
        catalogue = filters.among.query(data) if filters.among and voting.fills else None
        users = selection(links.origin, "users", "users", self.users)
        return ListPlan(
            links.model.of,
            voting,
            links.liked if self.liked is None else self.liked,
            users=f"IN ({users.members(data) or 'NULL'})" if users else None,
            among=among,
            exclude=exclude,
            catalogue=catalogue,
            families=families(links.origin, data, self.one_per),
            boost=factors(links.origin, data, self.boost),
            exclude_pairs=pairs(links.origin, data, self.exclude_pairs),
            repeats=bool(self.repeats),
            again=self.again,
            log=links.route.log() if self.repeats and voting.fills else None,
            probed=filters.probed(data),
        )

    def one_list(self, links: Links, values: Values, user: Any, basket: Any) -> ListPlan:
        plan, data = self.plan(links), links.data
        if self.in_order and basket is None:
            raise Error(Option("in_order"), " is for a basket. Give one, or leave it out.")
        if basket is not None and plan.of != "items":
            raise Error(
                "A basket has no similar users. Use a similarity with ", Option("of", "items"), "."
            )
        depth = self.depth
        shortlist = plan.families and depth and min(SHORTLIST * depth, MOST_ROWS)
        plan = changed(
            plan,
            user=None if user is None else values.add("user", data.schema.user.inward(an_id(user))),
            **({} if basket is None else basket_of(links, values, basket, self.in_order)),
            limit=values.add("n", depth) if depth else None,
            shortlist=values.add("shortlist", shortlist) if shortlist else None,
        )
        return links.completed(plan)


def recommend(
    links: Links, request: Request, user: Any = None, basket: Any = None
) -> Rows[Recommendation]:
    """With no user and no basket, the popular items."""
    with links.for_one_list() as links:
        data, values = links.data, Values(links.data.db)
        plan = request.one_list(links, values, user, basket)
        lone = _lone(data, None if plan.blends else basket) if user is None else None
        listed = _listed(data, plan, values, request.depth, lone)
        is_lost = not (listed or plan.voting.fills) and (plan.user or plan.basket)
        if is_lost and not data.db.rows(f"{data.sql('known', plan)} LIMIT 1", values):
            listed = _listed(data, replace(plan, user=None, basket=None), values, request.depth)

    item, reason = links.origin.schema.item.outward, links.origin.schema.ids(plan.of).outward

    def reasons(kinds: dict[Any, str]) -> tuple[Any, ...]:
        ids = tuple(map(reason, islice(kinds, REASONS)))
        return Reasons.of(ids, islice(kinds.values(), REASONS)) if plan.blends else ids

    found = (
        Recommendation(item(each), score, reasons(because), basis)
        for (each, score, basis), because in list(listed.items())[request.offset :]
    )
    return Rows(Recommendation._fields, found)


def all_lists(links: Links, request: Request, users: str = ANYONE) -> Iterator[str]:
    """Queries, to run on the links' route in turn, of the lists of users who meet a condition."""
    plan = request.plan(links)
    plan = replace(plan, users=plan.users or users, limit=str(request.depth), probed=())
    return links.route.lists(links.completed(plan), links.k)


def fetched_lists(links: Links, request: Request) -> Rows[tuple[Any, ...]]:
    """The rows that a table of lists would have."""
    with links.for_many() as links:
        rows = [row for sql in all_lists(links, request) for row in links.data.db.rows(sql)]
    schema = links.origin.schema
    user, item, reason = (
        ids.outward for ids in (schema.user, schema.item, schema.ids(links.model.of))
    )
    found = (
        (user(a), item(b), score, rank, *map(reason, because))
        for a, b, score, rank, *because in rows
    )
    return named_rows(LIST_COLUMNS, found)


def _lone(data: Dataset, basket: Any) -> Any:
    """The one item of a product's page, if it is just as the database would give it back."""
    if isinstance(basket, list | tuple) and len(basket) == 1:
        is_exact = type(basket[0]) is {"integer": int, "text": str}.get(data.schema.item.kind)
        return basket[0] if is_exact else None
    return None


def _listed(
    data: Dataset, plan: ListPlan, values: Values, depth: int | None, lone: Any = None
) -> dict[Row, dict[Any, str]]:
    """Each (item, score, basis) in order, with its reasons' kinds. `lone` is the only reason."""
    step = "with_reasons" if (plan.user or plan.basket) and lone is None else "recommend"
    listed: dict[Row, dict[Any, str]] = {}
    # Most lists are full without the steps for a short one, which take time to plan.
    filled_last = plan.voting.fills and plan.basket and not plan.user
    has_more = depth and (plan.lists_new or plan.families or filled_last)
    for attempt in (changed(plan, hopeful=True), plan) if has_more else (plan,):
        listed = {}
        for row in data.rows(step, attempt, values):
            because = listed.setdefault(row[:3], {})
            if len(row) > 3 and row[3] is not None:
                because.setdefault(row[3], row[-1])
            elif lone is not None and row[2] not in ("popular", "new"):
                because[lone] = "had"
        if len(listed) == depth:
            break
    return listed
