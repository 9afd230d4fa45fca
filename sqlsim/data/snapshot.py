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

    def __init__(self, original: Dataset, db: DuckDB | None = None) -> None:
        self.db = db or DuckDB.private(like=original.db)
        self.copied = original.db.export(original.stage("source", "users"))
        self.db.register("copied", self.copied)
        self.threads: int = self.db.value("SELECT current_setting('threads')")
        self._kept: dict[str, tuple[Hashable, Any]] = {}
        self._as_copied = Dataset()
        self._as_copied.db, self._as_copied.source = self.db, _copied(original.source)
        if not self.copied.num_rows:
            self._give_types()
        self._as_copied.refuse_repeats()

    @property
    def source(self) -> Source:  # type: ignore[override]
        return self.settle()

    def settle(self, has_repeats: bool | None = None) -> Source:
        """One row for each pair. Merging is slow, so it waits until repeats are known to exist."""

        def make() -> Source:
            source = replace(self._as_copied.source, unique=True)
            if self._as_copied.source.unique or has_repeats is False:
                return source
            if not (has_repeats or self.db.may_repeat("SELECT id, rater FROM copied")):
                return source
            self.create("merged", self._as_copied.stage("merged", "users"))
            return replace(source, relation="merged")

        return self.keep("source", None, make)

    def uncapped(self, of: str) -> list[Any] | None:
        """The columns id, rater and rating as they were copied, unless a cap leaves rows out."""
        names = ["id", "rater", "rating"] if of == "users" else ["rater", "id", "rating"]
        return None if self._as_copied.source.max_per_user else self._coded.select(names).columns

    @cached_property
    def _coded(self) -> Any:
        from sqlsim.data import columns

        return columns.coded(self.copied, self.threads)

    def _give_types(self) -> None:
        """An empty export has none."""
        types = {"integer": "BIGINT", "real": "DOUBLE", "decimal": "DOUBLE"}
        source = self._as_copied.source
        user, item = (types.get(ids.kind, "VARCHAR") for ids in (source.user, source.item))
        self.db.rows("DROP VIEW copied")
        self.db.rows(
            f"CREATE VIEW copied AS SELECT NULL::{user} AS id, NULL::{item} AS rater,"
            " NULL::DOUBLE AS rating, NULL::BIGINT AS rated_at LIMIT 0"
        )

    def forget_rows(self) -> None:
        """Free the ratings, once a scorer that has taken what it needs is all that is wanted."""
        self.copied = self.copied.schema.empty_table()
        vars(self).pop("_coded", None)
        self.db.rows("DROP VIEW copied")
        self.db.rows("DROP TABLE IF EXISTS merged")

    def close(self) -> None:
        """What is kept refers back to the snapshot, and would otherwise wait for the collector."""
        self._kept.clear()
        self.db.close()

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
        from sqlsim.data import columns

        return columns.checksum(self._coded, self.db)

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
