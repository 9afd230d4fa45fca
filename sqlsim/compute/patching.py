"""From a stored table's lists to today's, by scoring only the entities that changed.

Fingerprints are of the values that the metric sees, so a change that reaches everything, as through
a global mean, changes them all. The steps are in sql/queries/refresh/.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sqlsim.compute.scorer import Scorer

if TYPE_CHECKING:
    import pyarrow as pa

REBUILD_SHARE = 0.2  # of the join: past this, meeting each pair once is quicker


class Patch(NamedTuple):
    removed: pa.Table  # by id and rank
    added: pa.Table
    changed: int  # entities
    rebuilt: bool


def patch(scorer: Scorer, old: pa.Table, fingerprints: bytes, k: int) -> Patch:
    """`old` and `fingerprints` are as they were stored."""
    import numpy as np
    import pyarrow as pa

    db, profiles = scorer.db, scorer.profiles()
    same = np.isin(profiles["fingerprint"].to_numpy(), np.frombuffer(fingerprints, "<u8"))
    joined, changed = profiles["joined"].to_numpy(), profiles["id"].filter(~same)
    db.register("old", old)
    rebuilt = bool(joined[~same].sum() > REBUILD_SHARE * joined.sum())
    if rebuilt:
        db.register("new", scorer.best(k))
        db.register("former", old)
    else:
        db.register("unchanged", pa.table({"id": profiles["id"].filter(same)}))
        _mend_lists(scorer, changed, k)
    removed, added = (scorer.copy.export(f"queries/refresh/{x}") for x in ("removed", "added"))
    return Patch(removed, added, len(changed), rebuilt)


def _mend_lists(scorer: Scorer, changed: pa.ChunkedArray, k: int) -> None:
    """Leave the lists that may differ in `former` as they were, and in `new` as they should be."""
    copy, db, plan = scorer.copy, scorer.db, replace(scorer.plan, k=k)

    def step(name: str) -> str:
        return copy.sql(f"queries/refresh/{name}", plan)

    def best(scores: str) -> str:
        return copy.sql("queries/top_k", replace(plan, tables={"scores": scores}))

    copy.create("lasts", step("lasts"))
    arrivals = copy.create("arrivals", "SELECT * EXCLUDE (rank) FROM old LIMIT 0")
    afresh = []
    for lists, block in scorer.around(k, changed):
        afresh.append(lists)
        db.register("block", block)
        arrivals += db.value(f"INSERT INTO arrivals {step('arrivals')}")
        if arrivals > 2 * k * scorer.entities:
            arrivals = copy.create("arrivals", f"SELECT * EXCLUDE (rank) FROM ({best('arrivals')})")
    copy.create("former", step("former"))
    copy.create("new", best(f"({step('contenders')})"))
    if copy.create("short", step("short")):
        db.rows("DELETE FROM new WHERE id IN (FROM short)")
        afresh.append(scorer.top(k, db.export("FROM short")["id"]))
    for lists in afresh:
        db.insert("new", lists)
