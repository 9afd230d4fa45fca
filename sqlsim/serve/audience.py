"""The users who are most likely to want an item."""

from dataclasses import replace
from typing import Any

from sqlsim.query.plans import ANYONE, AudiencePlan
from sqlsim.results import Prospect, Rows
from sqlsim.serve.links import Links
from sqlsim.serve.lists import Request
from sqlsim.source.dataset import Values
from sqlsim.source.filters import Filters
from sqlsim.source.ids import an_id


def audience_plan(links: Links, request: Request) -> AudiencePlan:
    """All but its item, its length and its links. The request's filters are on users."""
    among, exclude = Filters.of(links.origin, "users", request.among, request.exclude).on(
        links.data
    )
    lists = replace(Request(repeats=request.repeats).plan(links), users=ANYONE)
    return AudiencePlan(**vars(lists), among_users=among, exclude_users=exclude)


def audience(links: Links, request: Request, item: Any) -> Rows[Prospect]:
    with links.for_one_list() as links:
        data, values = links.data, Values(links.data.db)
        plan = replace(
            audience_plan(links, request),
            item=values.add("item", data.schema.item.inward(an_id(item))),
            limit=values.add("n", request.depth) if request.depth else None,
        )
        rows = data.rows("audience", links.completed(plan), values)[request.offset :]

    user, reason = links.origin.schema.user.outward, links.origin.schema.ids(plan.of).outward
    found = (
        Prospect(user(each), score, tuple(reason(id) for id in because if id is not None))
        for each, score, *because in rows
    )
    return Rows(Prospect._fields, found)
