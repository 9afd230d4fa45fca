"""Score many entities in a snapshot, by plain SQL, one block of bounded size at a time.

Entities are numbered in the order of their ids, because DuckDB joins and groups small dense
integers fastest. The tables below hold those numbers.

    profiles    each entity's number, id, statistics, fingerprint and share of the join
    matrix      each rating's value
    candidates  scores that may be among an entity's best
    bars        the least that a score needs to be a candidate, where that is known
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from sqlsim.compute.costs import JOINED_ROWS_A_SECOND
from sqlsim.compute.scorer import Scorer, warn_if_long
from sqlsim.models.definition import Definition
from sqlsim.progress import progress
from sqlsim.source.snapshot import Snapshot

if TYPE_CHECKING:
    import pyarrow as pa

BLOCK_PAIRS = 1_500_000  # bounds the memory for sums
MOST_BLOCK_PAIRS = 8_000_000
BLOCK_ROWS = 100_000_000  # bounds the time between signs of progress
BLOCK_WINDOW_ROWS = 4_000_000  # a window holds every joined row in memory

TABLES = {
    "values": "matrix",
    "entity_statistics": "profiles",
    "norms": "profiles",
    "global_statistics": "totals",
}


class Block(NamedTuple):
    first: int
    last: int
    rows: float  # in its part of the join


class Sweep(Scorer):
    route = "sql"

    def __init__(self, snapshot: Snapshot, definition: Definition) -> None:
        super().__init__(snapshot, definition)
        snapshot.refuse_negatives(self.formula)
        self.db.rows("SET perfect_ht_threshold = 20")
        if self.formula.totals:
            arguments = {"side": "global"}
            snapshot.create("totals", self._sql("stage", stage="statistics", arguments=arguments))
        snapshot.create("valued", self._sql("stage", stage="values"))
        valued = {"values": "valued", "global_statistics": "totals"}
        self.entities = snapshot.create("profiles", self._sql("profiles", tables=valued))
        ratings = snapshot.create("matrix", self._sql("matrix", tables=valued))
        # Every block scans the whole matrix, so a larger one needs larger blocks.
        self.block_pairs = max(BLOCK_PAIRS, min(ratings // 3, MOST_BLOCK_PAIRS))
        self.db.rows("DROP TABLE valued")
        self.shift = self.formula.shift_invariant and bool(
            self.db.rows(self._sql("first_inexact", tables=TABLES))
        )

    def _sql(self, query: str, **context: object) -> str:
        return self.snapshot.sql(query, self.of, self.formula, **context)  # type: ignore[arg-type]

    def profiles(self) -> pa.Table:
        return self.db.export(
            "SELECT original AS id, fingerprint, joined::DOUBLE AS joined FROM profiles"
        )

    def top(self, k: int, ids: pa.ChunkedArray | None = None) -> pa.Table:
        self.db.rows(
            "CREATE OR REPLACE TABLE candidates"
            " (id INTEGER, neighbour_id INTEGER, score DOUBLE, overlap INTEGER)"
        )
        self.db.rows("CREATE OR REPLACE TABLE bars (id INTEGER, bar DOUBLE)")
        kept = added = 0
        for scores in self._scores(ids, mirrored=ids is None):
            if added > max(kept, self.block_pairs):
                kept, added = self._cut(k), 0
            added += self.db.value(
                f"INSERT INTO candidates SELECT id, neighbour_id, score, overlap FROM ({scores})"
                f" LEFT JOIN bars USING (id) WHERE bar IS NULL OR {self.formula.sort_key} >= bar"
            )
        self._cut(k)
        return self._with_ids("FROM best")

    def whole_lists(self, ids: pa.ChunkedArray) -> Iterator[pa.Table]:
        for scores in self._scores(ids, mirrored=False):
            yield self._with_ids(self._sql("top_k", tables={"scores": f"({scores})"}))

    def around(self, k: int, ids: pa.ChunkedArray) -> Iterator[tuple[pa.Table, pa.Table]]:
        for scores in self._scores(ids, mirrored=True):
            self.snapshot.create("both_ways", scores)
            own = "(FROM both_ways SEMI JOIN chosen USING (id))"
            best = self._with_ids(self._sql("top_k", tables={"scores": own}, k=k))
            others = "SELECT *, 0 AS rank FROM both_ways ANTI JOIN chosen USING (id)"
            yield best, self._with_ids(others).drop_columns("rank")

    def _cut(self, k: int) -> int:
        create = self.snapshot.create
        kept = create("best", self._sql("top_k", tables={"scores": "candidates"}, k=k))
        create("candidates", "SELECT * EXCLUDE (rank) FROM best")
        create("bars", f"SELECT id, {self.formula.sort_key} AS bar FROM best WHERE rank = {k}")
        return kept

    def _with_ids(self, lists: str) -> pa.Table:
        return self.db.export(
            f"""SELECT own.original AS id, other.original AS neighbour_id, score, overlap,
                rank::INTEGER AS rank
            FROM ({lists}) AS list
            INNER JOIN profiles AS own ON list.id = own.id
            INNER JOIN profiles AS other ON list.neighbour_id = other.id
            ORDER BY list.id, rank"""
        )

    def _scores(self, ids: pa.ChunkedArray | None, mirrored: bool) -> Iterator[str]:
        """A query for each block of the entities. With all of them, each pair is met once."""
        import pyarrow as pa

        everyone = ids is None
        if not everyone:
            self.db.register("wanted", pa.table({"id": ids}))
            self.snapshot.create("chosen", "FROM profiles WHERE original IN (FROM wanted)")
        blocks = self._blocks("profiles" if everyone else "chosen")
        total = sum(block.rows for block in blocks)
        warn_if_long(total / JOINED_ROWS_A_SECOND[self.route], self.route)
        with progress("Scoring", total) as advance:
            for first, last, rows in blocks:
                seeds = f"BETWEEN {first} AND {last}"
                yield self._sql(
                    "similarity",
                    tables=TABLES,
                    seeds=seeds if everyone else f"IN (SELECT id FROM chosen WHERE id {seeds})",
                    other=f"> {first}" if everyone else None,
                    half=everyone,
                    mirrored=mirrored,
                    mirrored_except="IN (SELECT id FROM chosen)",
                    shift=self.shift,
                )
                advance(rows)

    def _blocks(self, entities: str) -> list[Block]:
        most_rows = BLOCK_WINDOW_ROWS if self.shift or self.formula.pair_value else BLOCK_ROWS
        pairs = f"least(joined, {self.entities})"
        share = f"greatest({pairs} / {self.block_pairs}, joined / {most_rows})"
        rows = self.db.rows(
            f"""SELECT min(id), max(id), sum(joined)::DOUBLE
            FROM (SELECT *, floor(sum({share}) OVER (ORDER BY id)) AS block FROM {entities})
            GROUP BY block ORDER BY block"""
        )
        return [Block(*row) for row in rows]
