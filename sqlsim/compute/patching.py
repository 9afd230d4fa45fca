"""From a stored table's lists to today's, by scoring only the entities that changed."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from sqlsim.compute.scorer import Scorer

if TYPE_CHECKING:
    import pyarrow as pa

REBUILD_SHARE = 0.2  # of the join: past this, meeting each pair once is quicker
PAIR = "id, neighbour_id, score, overlap"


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
        db.register("new", scorer.top(k))
        db.rows("CREATE VIEW former AS FROM old")
    else:
        db.register("unchanged", pa.table({"id": profiles["id"].filter(same)}))
        _mend_lists(scorer, changed, k)
    removed = db.export(_unmatched("id, rank", "former", "new"))
    return Patch(removed, db.export(_unmatched("*", "new", "former")), len(changed), rebuilt)


def _mend_lists(scorer: Scorer, changed: pa.ChunkedArray, k: int) -> None:
    """Leave the lists that may differ in `former` as they were, and in `new` as they should be."""
    db, create, key = scorer.db, scorer.snapshot.create, scorer.formula.sort_key

    def best(candidates: str) -> str:
        tables = {"scores": f"({candidates})"}
        return scorer.snapshot.sql("top_k", scorer.of, scorer.formula, tables, k=k)

    # An unchanged entity's unlisted neighbours are all behind the last of its full list.
    lasts = f"SELECT id, {key} AS bar, overlap AS last_overlap, neighbour_id AS last FROM old"
    create("lasts", f"FROM unchanged LEFT JOIN ({lasts} WHERE rank = {k}) USING (id)")
    reaches_bar = f"({key}, overlap, last) >= (bar, last_overlap, neighbour_id)"
    arrivals = create("arrivals", f"SELECT {PAIR} FROM old LIMIT 0")
    afresh = []
    for lists, block in scorer.around(k, changed):
        afresh.append(lists)
        db.register("block", block)
        arrivals += db.value(
            f"INSERT INTO arrivals SELECT {PAIR} FROM block INNER JOIN lasts USING (id)"
            f" WHERE bar IS NULL OR {reaches_bar}"
        )
        if arrivals > 2 * k * len(scorer.profiles()):
            arrivals = create("arrivals", f"SELECT {PAIR} FROM ({best('FROM arrivals')})")

    still = "id IN (FROM unchanged) AND neighbour_id IN (FROM unchanged)"
    touched = f"SELECT id FROM arrivals UNION SELECT id FROM old WHERE NOT ({still})"
    create("former", f"FROM old WHERE id IN ({touched})")
    create("new", best(f"SELECT {PAIR} FROM former WHERE {still} UNION ALL FROM arrivals"))

    # A full list that is now short may be missing one of those neighbours.
    if create(
        "short",
        "SELECT id FROM lasts SEMI JOIN former USING (id)"
        f" WHERE bar IS NOT NULL AND id NOT IN (SELECT id FROM new WHERE rank = {k})",
    ):
        db.rows("DELETE FROM new WHERE id IN (FROM short)")
        afresh.append(scorer.top(k, db.export("FROM short")["id"]))
    for lists in afresh:
        db.insert("new", lists)


def _unmatched(columns: str, table: str, other: str) -> str:
    """The rows of one table that the other lacks, rounding noise aside."""
    return f"""SELECT {columns} FROM {table} AS own ANTI JOIN {other} AS other
        ON own.id = other.id AND own.rank = other.rank
        AND own.neighbour_id = other.neighbour_id AND own.overlap = other.overlap
        AND abs(own.score - other.score) <= 1e-15 * abs(own.score)
        ORDER BY id, rank"""
