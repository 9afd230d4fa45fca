"""A private copy of the ratings in an in-process DuckDB, for work that reads all of them.

Nothing done here can touch the user's settings, locks or transaction.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from operator import methodcaller
from typing import Any, TypeVar

from sqlsim.engines.duck import DuckDB
from sqlsim.models.formula import Formula
from sqlsim.query.renderer import BIAS_ROUNDS, Statement, stage_name
from sqlsim.source.dataset import Dataset
from sqlsim.source.ids import Ids
from sqlsim.source.source import Source

T = TypeVar("T")


class Snapshot(Dataset):
    def __init__(self, original: Dataset) -> None:
        from sqlsim.source import columns

        has_limits = isinstance(original.db, DuckDB)
        self._scratch = DuckDB.private(like=original.db)
        self.copied, self._narrowed = columns.exported(original)
        limits = original.db if has_limits else self._scratch
        self.threads: int = limits.value("SELECT current_setting('threads')")
        self._kept: dict[str, tuple[Hashable, Any]] = {}
        self._unmerged = _copied(original.source)
        if self._unmerged.duplicates == "error":
            self._as_copied().refuse_repeats()

    @cached_property
    def db(self) -> DuckDB:  # type: ignore[override]
        """A build by the kernel may never need it."""
        from sqlsim.source import columns

        rows = f"SELECT {columns.cast(self._narrowed, 'BIGINT')} FROM exported"
        self._scratch.register("exported", self.copied)
        self._scratch.rows(
            f"CREATE OR REPLACE TEMP VIEW copied AS {rows if self.copied else self._no_rows()}"
        )
        return self._scratch

    def _as_copied(self) -> Dataset:
        unmerged = Dataset()
        unmerged.db, unmerged.source = self.db, self._unmerged
        return unmerged

    @property
    def source(self) -> Source:  # type: ignore[override]
        return self.settle()

    def settle(self, has_repeats: bool | None = None) -> Source:
        """One row for each pair. Merging is slow, so it waits until repeats are known to exist."""

        def make() -> Source:
            source = replace(self._unmerged, unique=True)
            if self._unmerged.unique or has_repeats is False:
                return source
            if not (has_repeats or self.db.may_repeat("SELECT id, rater FROM copied")):
                return source
            self.create("merged", self._as_copied().stage("merged", "users"))
            return replace(source, relation="merged")

        return self.keep("source", None, make)

    def uncapped(self, of: str, encode: Callable[[Any], Any]) -> list[Any] | None:
        """The columns id, rater and rating as they were copied, unless a cap leaves rows out."""
        names = ["id", "rater", "rating"] if of == "users" else ["rater", "id", "rating"]
        capped = self._unmerged.max_per_user
        return None if capped else self._coded(encode).select(names).columns

    def is_narrowed(self, of: str) -> bool:
        """Whether these ids are BIGINTs that were copied in 4 bytes."""
        return ("id" if of == "users" else "rater") in self._narrowed

    def _coded(self, encode: Callable[[Any], Any] = methodcaller("dictionary_encode")) -> Any:
        from sqlsim.source import columns

        return self.keep("coded", None, lambda: columns.coded(self.copied, self.threads, encode))

    def _no_rows(self) -> str:
        """An empty export has no types."""
        types = {"integer": "BIGINT", "real": "DOUBLE", "decimal": "DOUBLE"}
        source = self._unmerged
        user, item = (types.get(ids.kind, "VARCHAR") for ids in (source.user, source.item))
        return (
            f"SELECT NULL::{user} AS id, NULL::{item} AS rater,"
            " NULL::DOUBLE AS rating, NULL::BIGINT AS rated_at LIMIT 0"
        )

    def forget_rows(self) -> None:
        """Free the ratings, once a scorer that has taken what it needs is all that is wanted."""
        self.copied = self.copied.schema.empty_table()
        self._kept.pop("coded", None)
        if "db" in vars(self):
            self.db.rows("DROP VIEW exported")
            self.db.rows("DROP TABLE IF EXISTS merged")

    def close(self) -> None:
        """What is kept refers back to the snapshot, and would otherwise wait for the collector."""
        self._kept.clear()
        self._scratch.close()

    def create(self, table: str, sql: str) -> int:
        """Keep a query's rows as a table, and count them."""
        return int(self.db.value(f"CREATE OR REPLACE TABLE {table} AS {sql}"))

    def keep(self, slot: str, key: Hashable, make: Callable[[], T]) -> T:
        """Reuse the last thing made for a slot, while its key is the same."""
        with self._scratch.handle.lock:
            if slot not in self._kept or self._kept[slot][0] != key:
                self._kept.pop(slot, None)
                self._kept[slot] = key, make()
            kept: T = self._kept[slot][1]
            return kept

    @cached_property
    def checksum(self) -> str:
        from sqlsim.source import columns

        return columns.checksum(self._coded(), self._narrowed, self.threads)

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
