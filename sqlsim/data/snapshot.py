"""A private copy of the ratings in an in-process DuckDB, for work that reads all of them.

Nothing done here can touch the user's settings, locks or transaction.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from sqlsim.data.dataset import Dataset
from sqlsim.data.ids import Ids
from sqlsim.data.source import Source
from sqlsim.engines.duck import DuckDB
from sqlsim.metrics.formula import Formula
from sqlsim.rendering.templates import BIAS_ROUNDS, Statement, stage_name

T = TypeVar("T")


class Snapshot(Dataset):
    db: DuckDB

    def __init__(self, original: Dataset) -> None:
        rows = original.db.export(original.stage("source", "users"))
        self.db = DuckDB.private(like=original.db)
        self.db.register("copied", rows)
        self._kept: dict[str, tuple[Hashable, Any]] = {}
        self.source = _copied(original.source)
        if not rows.num_rows:
            self._give_types()
        self.refuse_repeats()
        if not self.source.unique:
            self.create("merged", self.stage("merged", "users"))
            self.db.rows("DROP VIEW copied")
            self.source = replace(self.source, relation="merged", unique=True)

    def _give_types(self) -> None:
        """An empty export has none."""
        types = {"integer": "BIGINT", "real": "DOUBLE", "decimal": "DOUBLE"}
        user, item = (
            types.get(ids.kind, "VARCHAR") for ids in (self.source.user, self.source.item)
        )
        self.db.rows("DROP VIEW copied")
        self.db.rows(
            f"CREATE VIEW copied AS SELECT NULL::{user} AS id, NULL::{item} AS rater,"
            " NULL::DOUBLE AS rating, NULL::BIGINT AS rated_at LIMIT 0"
        )

    def create(self, table: str, sql: str) -> int:
        """Keep a query's rows as a table, and count them."""
        return int(self.db.value(f"CREATE OR REPLACE TABLE {table} AS {sql}"))

    def keep(self, slot: str, key: Hashable, make: Callable[[], T]) -> T:
        """Reuse the last thing made for a slot, while its key is the same."""
        with self.db.handle:
            if slot not in self._kept or self._kept[slot][0] != key:
                self._kept.pop(slot, None)
                self._kept[slot] = key, make()
            kept: T = self._kept[slot][1]
            return kept

    @cached_property
    def checksum(self) -> str:
        return self.db.checksum(self.stage("ratings", "users", columns="id, rater, rating"))

    def sql(
        self,
        query: str,
        of: str,
        formula: Formula | None = None,
        tables: Mapping[str, str] | None = None,
        **context: Any,
    ) -> Statement:
        if formula and formula.has_biases:
            tables = {**self._biases(of, formula), **(tables or {})}
        return super().sql(query, of, formula, tables, **context)

    def _biases(self, of: str, formula: Formula) -> dict[str, str]:
        """Twenty passes over the ratings are worth keeping."""
        slot = f"{of}_{hash(tuple(formula.penalties.values())) % 2**64}"

        def make() -> dict[str, str]:
            plain = super(Snapshot, self).sql
            tables = {"deviations": "deviations"}
            self.create("deviations", plain("stage", of, formula, stage="deviations"))
            for side in ("item", "user"):
                arguments = {"side": side, "round": BIAS_ROUNDS}
                sql = plain("stage", of, formula, tables, stage="biases", arguments=arguments)
                self.create(f"{side}_biases_{slot}", sql)
                tables[stage_name("biases", **arguments)] = f"{side}_biases_{slot}"
            self.db.rows(f"DROP TABLE {tables.pop('deviations')}")
            return tables

        return self.keep(slot, None, make)


def _copied(source: Source) -> Source:
    def renamed(ids: Ids, column: str) -> Ids:
        return replace(ids, column=column, suffix="", loose=False)

    return replace(
        source,
        relation="copied",
        user=renamed(source.user, "id"),
        item=renamed(source.item, "rater"),
        rating=source.rating and "rating",
        time=source.time and "rated_at",
        rating_may_be_text=False,
        clean=True,
        table=None,
    )
