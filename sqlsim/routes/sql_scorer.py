"""Score many entities in a copy, by plain SQL, one block of bounded size at a time.

Entities are numbered in the order of their ids, because DuckDB joins and groups small dense
integers fastest. The tables below hold those numbers, and sql/blocks.sql has the steps.

    profiles    each entity's number, id, statistics and share of the join
    raters      each rater's number and id
    matrix      each rating's value
    candidates  scores that may be among an entity's best
    bars        the least that a score needs to be a candidate, where that is known
"""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from sqlsim.progress import progress
from sqlsim.query.formula import Formula
from sqlsim.query.plans import SimilarityPlan
from sqlsim.query.renderer import render
from sqlsim.routes.scorer import Scorer
from sqlsim.source.checks import refuse_negatives
from sqlsim.source.snapshot import Snapshot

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


class SqlScorer(Scorer):
    route = "sql"

    def __init__(self, data: Snapshot, of: str, formula: Formula) -> None:
        super().__init__(data, of, formula)
        refuse_negatives(data, formula)
        self.db.rows("SET perfect_ht_threshold = 20")
        if formula.totals:
            data.create("totals", data.sql("global_statistics", self.plan))
        data.create("valued", data.sql("values", self.plan))
        valued = replace(self.plan, tables={"values": "valued", "global_statistics": "totals"})
        data.create("raters", data.sql("blocks.raters", valued))
        self.entities = data.create("profiles", data.sql("blocks.profiles", valued))
        ratings = data.create("matrix", data.sql("blocks.matrix", valued))
        # Every block scans the whole matrix, so a larger one needs larger blocks.
        self._block_pairs = max(BLOCK_PAIRS, min(ratings // 3, MOST_BLOCK_PAIRS))
        self.db.rows("DROP TABLE valued")
        numbered = replace(self.plan, tables=TABLES)
        exact = numbered.shifts and not data.rows("checks.first_inexact", numbered)
        self._numbered = replace(numbered, exact=exact)

    def profiles(self) -> pa.Table:
        return self.db.export("SELECT original AS id, joined FROM profiles ORDER BY profiles.id")

    def top(self, k: int, ids: pa.ChunkedArray | None = None) -> pa.Table:
        self.db.rows(
            "CREATE OR REPLACE TABLE candidates"
            " (id INTEGER, neighbour_id INTEGER, score DOUBLE, overlap INTEGER)"
        )
        self.db.rows("CREATE OR REPLACE TABLE bars (id INTEGER, bar DOUBLE)")
        kept = added = 0
        for block in self._blocks(ids):
            if added > max(kept, self._block_pairs):
                kept, added = self._cut(k), 0
            candidates = self.data.sql("blocks.candidates", block)
            added += self.db.value(f"INSERT INTO candidates {candidates}")
        self._cut(k)
        return self._with_ids(replace(self.plan, tables={"neighbours": "best"}))

    def whole_lists(self, ids: pa.ChunkedArray) -> Iterator[pa.Table]:
        return map(self._with_ids, self._blocks(ids))

    def _cut(self, k: int) -> int:
        create, best = self.data.create, replace(self.plan, tables={"scores": "candidates"}, k=k)
        kept = create("best", self.data.sql("neighbours", best))
        create("candidates", "SELECT * EXCLUDE (rank) FROM best")
        create("bars", f"SELECT id, {self.formula.sort_key} AS bar FROM best WHERE rank = {k}")
        return kept

    def _with_ids(self, plan: SimilarityPlan) -> pa.Table:
        return self.data.export("blocks.with_ids", plan)

    def _blocks(self, ids: pa.ChunkedArray | None) -> Iterator[SimilarityPlan]:
        """A plan for each block of the entities. With all of them, each pair is met once."""
        plan = self._numbered
        if ids is not None:
            self.db.register("wanted", pa.table({"id": ids}))
            self.data.create("chosen", "FROM profiles WHERE original IN (FROM wanted)")
        sql = render(
            "blocks.blocks",
            self.db.dialect,
            table="profiles" if ids is None else "chosen",
            entities=self.entities,
            most_pairs=self._block_pairs,
            most_rows=BLOCK_WINDOW_ROWS if plan.shifts or self.formula.pair_value else BLOCK_ROWS,
        )
        blocks = self.db.rows(sql)
        self.warn_if_long(total := sum(rows for *_, rows in blocks))
        with progress("Scoring", total) as advance:
            for first, last, rows in blocks:
                seeds = f"BETWEEN {first} AND {last}"
                if ids is None:
                    yield replace(plan, seeds=seeds, other=f"> {first}", half=True)
                else:
                    yield replace(plan, seeds=f"IN (SELECT id FROM chosen WHERE id {seeds})")
                advance(rows)
