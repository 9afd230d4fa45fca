"""Many lists, or many predictions, with the kernel doing the join."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlsim.kernel.polling import poll
from sqlsim.kernel.voting import recommend
from sqlsim.progress import progress
from sqlsim.query.plans import Plan
from sqlsim.routes.kernel_scorer import macro
from sqlsim.source.snapshot import Snapshot

if TYPE_CHECKING:
    import pyarrow as pa


def voted_lists(copy: Snapshot, plan: Plan) -> pa.Table:
    """What stages/lists/voted_lists.sql gives. A vote goes from a user, by a reason, to an item."""
    to_reasons, to_items, seen = (
        copy.export(f"queries/ballots/{part}", plan) for part in ("reasons", "items", "seen")
    )
    bonus = copy.export("queries/ballots/bonus", plan) if plan.learned else None
    n, sort_key = int(plan.limit or 0), macro("tied", "score")
    with progress("Recommending", 1) as advance:
        return recommend(to_reasons, to_items, seen, n, sort_key, copy.threads, advance, bonus)


def opinions(copy: Snapshot, plan: Plan) -> pa.Table:
    """What the opinions stage gives, for a block of requests and their lists in order."""
    assert plan.method
    requests, links, known = (
        copy.export(f"queries/ballots/{part}", plan) for part in ("requests", "links", "departures")
    )
    return poll(requests, links, known, plan.method.voters, copy.threads)
