"""From a stored table's lists to today's, by scoring only the entities that changed.

Fingerprints are of the values that the metric sees, so a change that reaches everything, as through
a global mean, changes them all. The steps are in sql/queries/refresh/.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sqlsim.compute.scorer import Scorer
from sqlsim.source.place import Place

if TYPE_CHECKING:
    import pyarrow as pa

REBUILD_SHARE = 0.2  # of the join: past this, meeting each pair once is quicker
MOST_NAMED = 5_000  # lists: past this, reading them all is quicker than naming each
COLUMNS = "id, neighbour_id, score, overlap, rank"
# An empty export from SQLite has no types.
NO_ROWS = "SELECT *, 0::DOUBLE AS score, 0 AS overlap, 0 AS rank FROM mentions LIMIT 0"


class Earlier(NamedTuple):
    """A table as it was stored. Reading all of it would take as long as writing it anew."""

    place: Place
    table: str
    fingerprints: bytes

    def rows(self, where: str = "true", columns: str = COLUMNS) -> pa.Table:
        return self.place.db.export(f"SELECT {columns} FROM {self.table} WHERE {where}")

    def lists(self, ids: pa.ChunkedArray) -> pa.Table:
        """At least those of the given ids. A column store is quicker to read whole."""
        if self.place.db.dialect.indexed and len(ids) <= MOST_NAMED:
            named = ids.to_pylist()
            if all(isinstance(each, int | str) and "\0" not in str(each) for each in named):
                return self.rows(f"id {self.place.one_of(named)}")
        return self.rows()


class Patch(NamedTuple):
    removed: pa.Table  # by id and rank
    added: pa.Table
    changed: int  # entities
    rebuilt: bool


def patch(scorer: Scorer, earlier: Earlier, k: int) -> Patch:
    import numpy as np

    from sqlsim.arrays import to_arrow, to_numpy

    db, profiles = scorer.db, scorer.profiles()
    same = np.isin(scorer.fingerprints, np.frombuffer(earlier.fingerprints, "<u8"))
    changed, unchanged = (profiles.take(to_arrow(np.flatnonzero(x))) for x in (~same, same))
    joined = to_numpy(profiles["joined"])
    rebuilt = bool(joined[~same].sum() > REBUILD_SHARE * joined.sum())
    if rebuilt:
        db.register("new", scorer.best(k))
        db.register("former", earlier.rows())
    else:
        db.register("unchanged", unchanged)
        _mend_lists(scorer, earlier, changed["id"], k)
    steps = scorer.copy.unmerged()
    removed, added = (steps.export(f"queries/refresh/{x}") for x in ("removed", "added"))
    return Patch(removed, added, len(changed), rebuilt)


def _mend_lists(scorer: Scorer, earlier: Earlier, changed: pa.ChunkedArray, k: int) -> None:
    """Leave the lists that may differ in `former` as they were, and in `new` as they should be."""
    copy, db, plan = scorer.copy, scorer.db, replace(scorer.plan, k=k)
    steps = copy.unmerged()  # they read no ratings, so repeats need no merging

    def step(name: str) -> str:
        return steps.sql(f"queries/refresh/{name}", plan)

    def best(scores: str) -> str:
        return steps.sql("queries/top_k", replace(plan, tables={"scores": scores}))

    db.register("mentions", earlier.rows(columns="id, neighbour_id"))
    no_rows = db.export(NO_ROWS)
    db.register("kth_rows", earlier.rows(f"rank = {k}") or no_rows)
    copy.create("lasts", step("lasts"))
    arrivals = copy.create("arrivals", "SELECT * EXCLUDE (rank) FROM kth_rows LIMIT 0")
    afresh = []
    for lists, block in scorer.around(k, changed):
        afresh.append(lists)
        db.register("block", block)
        arrivals += db.value(f"INSERT INTO arrivals {step('arrivals')}")
        if arrivals > 2 * k * scorer.entities:
            arrivals = copy.create("arrivals", f"SELECT * EXCLUDE (rank) FROM ({best('arrivals')})")
    copy.create("touched", step("touched"))
    db.register("old", earlier.lists(db.export("FROM touched")["id"]) or no_rows)
    copy.create("former", "FROM old SEMI JOIN touched USING (id)")
    copy.create("new", best(f"({step('contenders')})"))
    if copy.create("short", step("short")):
        db.rows("DELETE FROM new WHERE id IN (FROM short)")
        afresh.append(scorer.top(k, db.export("FROM short")["id"]))
    for lists in afresh:
        db.insert("new", lists)
