"""Name the users who have far more items than anyone else."""

from collections.abc import Sequence

from sqlsim.engines.base import Row
from sqlsim.errors import Option, Remark
from sqlsim.source.dataset import Dataset

MOST_NAMED = 10


def find_outsized(data: Dataset) -> list[Row]:
    return data.rows("outsized", liked=0.0)  # what is liked plays no part


def outsized_hints(found: Sequence[Row], here: Dataset, column: str = "") -> tuple[str, ...]:
    """A remark on the rows of `find_outsized`, if any. `column` is the users' in a file."""
    if not found:
        return ()
    users = [row[0] for row in sorted(found, key=lambda row: (-row[1], str(row[0])))][:MOST_NAMED]
    held, pairs = sum(size for _, size, _ in found), int(found[0][2])
    ids = ", ".join(repr(here.schema.user.outward(user)) for user in users)
    more = f" and {len(found) - MOST_NAMED:,} more" * (len(found) > MOST_NAMED)
    who = f"User {ids} has" if len(found) == 1 else f"Users {ids}{more} have"
    remark = Remark(
        f"{who} {held:,} of the {pairs:,} pairs, far more than others, like a crawler or an id that"
        " guests share. The recommender does not learn from such users, but a similarity does."
        " To leave them out, give a ",
        Option("query"),
        f" with WHERE {column or here.schema.user.column} NOT IN ({here.listed(users)}).",
    )
    return (remark,)
