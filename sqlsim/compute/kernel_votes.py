"""Many lists, or many predictions, with the kernel doing the join. Importing this imports Numba."""

from typing import Any

from sqlsim.compute.kernel_scorer import macro
from sqlsim.kernel.polling import poll
from sqlsim.kernel.voting import recommend
from sqlsim.progress import progress
from sqlsim.source.snapshot import Snapshot


def lists(data: Snapshot, of: str, users: str | None, context: dict[str, Any]) -> str:
    """What queries/recommend.sql gives for the users who meet a condition, from `weights`."""

    def export(part: str) -> Any:
        tables = {"weights": "weights"}
        return data.db.export(
            data.sql("ballots", of, None, tables, part=part, who=users, **context)
        )

    parts = map(export, ("to_reasons", "to_items", "seen"))
    n, sort_key = context["n"], macro("tied", "score")
    with progress("Recommending", 1) as advance:
        found = recommend(next(parts), next(parts), next(parts), n, sort_key, data.threads, advance)
    data.db.register("lists", found)
    return "FROM lists"


def opinions(data: Snapshot, of: str, tables: dict[str, str], context: dict[str, Any]) -> str:
    """What the opinions stage gives, for a block of requests and their lists in order."""
    export, requests = data.db.export, f"SELECT id, rater FROM {tables['requests']}"
    links = data.stage("links", of, tables=tables, columns="id, neighbour_id, score", **context)
    known = "SELECT rater, id, (rating - centre) / unit FROM known"
    sums = poll(
        export(requests).drop_null(), export(links), export(known), context["voters"], data.threads
    )
    data.db.register("polled", sums)
    departure = f"weighted / (weight + {context['prior']})"
    return f"SELECT id, rater, {departure}, support FROM polled WHERE support > 0"
