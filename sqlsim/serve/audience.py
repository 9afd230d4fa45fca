"""The users who are most likely to want an item."""

from dataclasses import replace
from typing import Any

from sqlsim.query.plans import ANYONE, AudiencePlan, ListPlan
from sqlsim.results import Prospect, Rows
from sqlsim.serve.links import Links
from sqlsim.serve.lists import Request
from sqlsim.source.dataset import Values
from sqlsim.source.filters import Filters
from sqlsim.source.ids import an_id


def as_audience(plan: ListPlan, item: str) -> AudiencePlan:
    """From a plan whose filters are on users."""
    lists = replace(plan, users=ANYONE, among=None, exclude=None, probed=())
    return AudiencePlan(
        **vars(lists), item=item, among_users=plan.among, exclude_users=plan.exclude
    )


def audience(links: Links, request: Request, item: Any) -> Rows[Prospect]:
    filters = Filters.of(links.origin, "users", request.among, request.exclude)
    with links.for_one_list() as links:
        data, values = links.data, Values(links.data.db)
        among, exclude = filters.on(data)
        plan = replace(Request(repeats=request.repeats).plan(links), among=among, exclude=exclude)
        plan = replace(plan, limit=values.add("n", request.depth) if request.depth else None)
        plan = as_audience(plan, values.add("item", data.schema.item.inward(an_id(item))))
        rows = data.rows("audience", links.completed(plan), values)[request.offset :]

    user, reason = links.origin.schema.user.outward, links.origin.schema.ids(plan.of).outward
    found = (
        Prospect(user(each), score, tuple(reason(id) for id in because if id is not None))
        for each, score, *because in rows
    )
    return Rows(Prospect._fields, found)
