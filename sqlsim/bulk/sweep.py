"""Score many entities in a snapshot, by plain SQL, one block of bounded size at a time.

Entities are numbered in the order of their ids, because DuckDB joins and groups small dense
integers fastest. The tables below hold those numbers.

    profiles    each entity's number, id, statistics, fingerprint and share of the join
    matrix      each rating's value
    candidates  scores that may be among an entity's best
    bars        the least that a score needs to be a candidate, where that is known
"""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

from sqlsim.data.inspection import JOINED_ROWS_A_SECOND
from sqlsim.data.snapshot import Snapshot
from sqlsim.metrics.definition import Definition
from sqlsim.progress import progress

BLOCK_PAIRS = 500_000  # bounds the memory for sums
BLOCK_ROWS = 100_000_000  # bounds the time between signs of progress
BLOCK_WINDOW_ROWS = 4_000_000  # a window holds every joined row in memory
LONG_SECONDS = 3600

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


class Sweep:
    route = "sql"

    def __init__(self, snapshot: Snapshot, definition: Definition) -> None:
        self.snapshot, self.db = snapshot, snapshot.db
        self.of, self.formula = definition.of, definition.formula
        snapshot.refuse_negatives(self.formula)
        self.db.rows("SET perfect_ht_threshold = 20")
        if self.formula.totals:
            arguments = {"side": "global"}
            snapshot.create("totals", self._sql("stage", stage="statistics", arguments=arguments))
        snapshot.create("valued", self._sql("stage", stage="values"))
        valued = {"values": "valued", "global_statistics": "totals"}
        self.entities = snapshot.create("profiles", self._sql("profiles", tables=valued))
        snapshot.create("matrix", self._sql("matrix", tables=valued))
        self.db.rows("DROP TABLE valued")
        self.shift = self.formula.shift_invariant and bool(
            self.db.rows(self._sql("first_inexact", tables=TABLES))
        )

    def _sql(self, query: str, **context: object) -> str:
        return self.snapshot.sql(query, self.of, self.formula, **context)  # type: ignore[arg-type]

    def fingerprints(self) -> bytes:
        """An entity's scores can change only when its fingerprint or the other's does."""
        column = self.db.export("SELECT fingerprint FROM profiles")["fingerprint"]
        return bytes(column.to_numpy().astype("<u8").tobytes())

    def best(self, k: int, seeds: str | None = None) -> str:
        """The top k of every entity, or of those whose ids meet the condition `seeds`."""
        self.start()
        if seeds:
            self.choose(f"original {seeds}")
        return self.finish(self.scores(everyone=not seeds, mirrored=not seeds), k)

    def every_score(self, seeds: str) -> Iterator[str]:
        """The chosen entities' whole lists, a block of entities at a time."""
        self.choose(f"original {seeds}")
        for scores in self.scores(everyone=False, mirrored=False):
            yield self._with_ids(self._sql("top_k", tables={"scores": f"({scores})"}))

    def choose(self, condition: str) -> None:
        self.snapshot.create("chosen", f"SELECT * FROM profiles WHERE {condition}")

    def start(self, candidates: str | None = None, bars: str | None = None) -> None:
        self.db.rows(
            "CREATE OR REPLACE TABLE candidates"
            " (id INTEGER, neighbour_id INTEGER, score DOUBLE, overlap INTEGER)"
        )
        self.db.rows("CREATE OR REPLACE TABLE bars (id INTEGER, bar DOUBLE)")
        for table, rows in (("candidates", candidates), ("bars", bars)):
            if rows:
                self.db.rows(f"INSERT INTO {table} {rows}")

    def finish(self, blocks: Iterator[str], k: int) -> str:
        """Add the blocks' scores to the candidates, and give the top k of those, with their ids."""
        kept = added = 0
        for scores in blocks:
            if added > max(kept, BLOCK_PAIRS):
                kept, added = self._cut(k), 0
            added += self.db.value(
                f"INSERT INTO candidates SELECT id, neighbour_id, score, overlap FROM ({scores})"
                f" LEFT JOIN bars USING (id) WHERE bar IS NULL OR {self.formula.sort_key} >= bar"
            )
        self._cut(k)
        return self._with_ids("FROM best")

    def _cut(self, k: int) -> int:
        create = self.snapshot.create
        kept = create("best", self._sql("top_k", tables={"scores": "candidates"}, k=k))
        create("candidates", "SELECT * EXCLUDE (rank) FROM best")
        create("bars", f"SELECT id, {self.formula.sort_key} AS bar FROM best WHERE rank = {k}")
        return kept

    def _with_ids(self, lists: str) -> str:
        return f"""(
            SELECT own.original AS id, other.original AS neighbour_id, score, overlap,
                rank::INTEGER AS rank
            FROM ({lists}) AS list
            INNER JOIN profiles AS own ON list.id = own.id
            INNER JOIN profiles AS other ON list.neighbour_id = other.id
        )"""

    def scores(self, everyone: bool, mirrored: bool) -> Iterator[str]:
        """A query for each block of the chosen entities. With everyone, each pair is met once."""
        blocks = self._blocks("profiles" if everyone else "chosen")
        total = sum(block.rows for block in blocks)
        warn_if_long(total / JOINED_ROWS_A_SECOND)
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
        share = f"greatest(least(joined, {self.entities}) / {BLOCK_PAIRS}, joined / {most_rows})"
        rows = self.db.rows(
            f"""SELECT min(id), max(id), sum(joined)::DOUBLE
            FROM (SELECT *, floor(sum({share}) OVER (ORDER BY id)) AS block FROM {entities})
            GROUP BY block ORDER BY block"""
        )
        return [Block(*row) for row in rows]


def warn_if_long(seconds: float) -> None:
    if seconds > LONG_SECONDS:
        warnings.warn(
            f"This will take about {seconds / 3600:.1f} hours. To shrink it, set max_per_user,"
            " leave out old or rare rows with a query, compare the other axis, or install the"
            " fast extra.",
            stacklevel=2,
        )
