"""A private copy of the ratings in an in-process DuckDB, for work that reads all of them.

Nothing done here can touch the user's settings, locks or transaction.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import pyarrow as pa

from sqlsim.engines.base import NotPortable
from sqlsim.engines.duck import DuckDB
from sqlsim.lazy import cached_property
from sqlsim.query.formula import Formula, Penalties
from sqlsim.query.plans import Plan, SimilarityPlan, Tables
from sqlsim.source import columns
from sqlsim.source.checks import refuse_repeats
from sqlsim.source.dataset import ALL, Dataset
from sqlsim.source.events import logged
from sqlsim.source.ids import DIGITS, Ids
from sqlsim.source.schema import Schema
from sqlsim.source.times import refuse_unordered_times
from sqlsim.source.words import Words

T = TypeVar("T")
ID_TYPES = {"integer": "int64", "real": "double", "decimal": "double"}
TEXTS = (pa.string(), pa.large_string())


class Snapshot(Dataset):
    """Raises NotPortable for rows that would not survive the journey."""

    def __init__(
        self, original: Dataset, rows: pa.Table | None = None, words: Words | None = None
    ) -> None:
        """`rows` and `words` are those of the original, if they are at hand."""
        self.described = words or Words.of(original)
        parts = {"copied": _exported(original) if rows is None else rows}
        if original.schema.carries_evidence:
            parts["evidence"] = original.export("evidence")
        if self.described:
            parts["words"] = self.described.rows()
        self._parts = _of_one_type(parts)
        self.copied = self._parts["copied"]
        log = logged(original)
        self._log = (log.export("source"), log.schema.duplicates) if log else None
        limits = original.db.limits()
        self._scratch, self.threads = DuckDB.private(limits), limits.get("threads") or _cores()
        self._kept: dict[str, tuple[Hashable, Any]] = {}
        self.copied_schema = _copied(original.schema, self.copied.schema)
        self.kind = self.copied_schema.kind

    @cached_property
    def db(self) -> DuckDB:  # type: ignore[override]
        """A build by the kernel may never need it."""
        for name, rows in self._parts.items():
            self._scratch.register(name, rows)
        return self._scratch

    @cached_property
    def words(self) -> "Snapshot | None":
        """The items' words, as their users."""
        if not self.described:
            return None
        return Snapshot(Dataset(self._scratch, self.described.schema), self._parts["words"])

    @cached_property
    def schema(self) -> Schema:
        """One row for each pair. Merging is slow, so it waits until repeats may exist."""
        schema = replace(self.copied_schema, unique=True)
        if self.copied_schema.unique or not self.db.may_repeat("SELECT id, rater FROM copied"):
            return schema
        refuse_repeats(self.unmerged())
        self.create("merged", self.unmerged().sql("merged"))
        return replace(schema, relation="merged")

    def check_times(self) -> None:
        """Once for a copy, and with no database unless they are text."""
        if self.copied_schema.time_kind:
            self.keep("times", None, lambda: refuse_unordered_times(self.unmerged()))

    def events(self) -> Dataset:
        """The rows before repeats were merged, whether by this snapshot or by `load`."""
        if not self._log:
            return self.unmerged() if self.schema.relation == "merged" else self
        rows, rule = self._log
        self.db.register("logged", rows)
        log = self.unmerged().having(relation="logged", unique=False, duplicates=rule)
        return log.having(relation=f"({log.sql('events.of_loaded')})")

    def unmerged(self) -> Dataset:
        """The rows as they were copied, repeats and all."""
        return Dataset(self.db, self.copied_schema)

    def shortcuts(self) -> Iterator[pa.Table]:
        """Coded rows that are the ratings stage if no pair repeats in them, the cheapest first."""
        schema = self.copied_schema
        if not (schema.max_per_user or schema.kind == "weights"):  # which leave rows out
            yield self._coded
            if schema.kind == "pairs" and schema.duplicates != "error":
                yield columns.distinct_pairs(self._coded)

    @contextmanager
    def aside(self, **steps: pa.Table) -> Iterator[tuple[Dataset, Plan]]:
        """For queries whose steps are given, with no database to open."""
        with closing(DuckDB.calculator()) as db:
            for name, rows in steps.items():
                db.register(name, rows)
            yield Dataset(db, self.copied_schema), Plan(tables={name: name for name in steps})

    @cached_property
    def _coded(self) -> pa.Table:
        return columns.coded(self.copied, self.threads)

    @cached_property
    def checksum(self) -> str:
        untimed = self._log and self._log[0]["rated_at"].null_count  # repeats that change no row
        return columns.checksum(self._coded, self.threads) + (f" {untimed}" if untimed else "")

    def equals(self, other: "Snapshot") -> bool:
        return all(vars(self)[it] == vars(other)[it] for it in ("copied_schema", "_log", "_parts"))

    def close(self) -> None:
        """What is kept refers back to the copy, and would otherwise wait for the collector."""
        self._kept.clear()
        if words := vars(self).get("words"):
            words.close()
        self._scratch.close()

    def create(self, table: str, sql: str) -> int:
        """Keep a query's rows as a table, and count them."""
        return int(self.db.value(f"CREATE OR REPLACE TABLE {table} AS {sql}"))

    def is_empty(self) -> bool:
        return not self.copied

    def keep(self, slot: str, key: Hashable, make: Callable[[], T]) -> T:
        """Reuse the last thing made for a slot, while its key is the same."""
        if slot not in self._kept or self._kept[slot][0] != key:
            self._kept.pop(slot, None)
            self._kept[slot] = key, make()
        kept: T = self._kept[slot][1]
        return kept

    def liked(self) -> float | None:
        return self.keep("liked", None, super().liked)

    def sql(self, step: str, plan: Plan = ALL, **names: object) -> str:
        if plan.penalties:
            plan = replace(plan, tables={**self._biases(plan.of, plan.penalties), **plan.tables})
        if isinstance(plan, SimilarityPlan) and plan.seeds and plan.formula and not plan.tables:
            plan = replace(plan, tables=self._totals(plan.of, plan.formula))
        return super().sql(step, plan, **names)

    def _totals(self, of: str, formula: Formula) -> Tables:
        """Counting all the ids again would be a third of one id's neighbours."""
        if "global" not in formula.value_sides:
            return {}
        sql = super().sql("global_statistics", SimilarityPlan(of, formula))
        self.keep("totals", sql, lambda: self.create("totals", sql))
        return {"global_statistics": "totals"}

    def _biases(self, of: str, penalties: Penalties) -> Tables:
        """Twenty passes over the ratings are worth keeping."""
        slot = f"{of}_{hash(tuple(penalties.values())) % 2**64}"

        def make() -> Tables:
            self.create("deviations", self.sql("baselines.deviations", Plan(of)))
            plan = Plan(of, tables={"deviations": "deviations"})
            tables = {step: f"{step}_{slot}" for step in ("item_biases", "user_biases")}
            for step, table in tables.items():
                self.create(table, self.sql(f"baselines.{step}", plan, penalties=penalties))
            self.db.rows("DROP TABLE deviations")
            return tables

        return self.keep(slot, None, make)


@cache
def _cores() -> int:
    """As DuckDB counts them, within a container's limit."""
    with closing(DuckDB.private()) as db:
        return int(db.limits()["threads"])


def _exported(original: Dataset) -> pa.Table:
    try:
        return original.export("source") or _no_rows(original.schema)
    except NotPortable:
        # SQLite may have fractional times among whole ones, and a column of Arrow's has one type.
        may_mix = original.db.dialect.loose_types and original.schema.reads_time
        if not may_mix or original.has_rows(where="rated_at >= ''"):
            raise
        return original.having(time_kind="number").export("source")


def _of_one_type(parts: dict[str, pa.Table]) -> dict[str, pa.Table]:
    """Each column as the first part with values in it has it, so that the parts can be joined."""
    types = {"kind": pa.string(), "rated_at": pa.int64()}
    types |= {each.name: each.type for each in parts["copied"].schema}
    for name, rows in reversed(parts.items()):
        shared = ["rater"] if name == "words" else rows.column_names
        types |= {it: rows[it].type for it in shared if rows[it].null_count < len(rows)}
    try:
        for name, rows in parts.items():
            own = {"id": pa.string()} if name == "words" else {}
            wanted = pa.schema({it: (types | own)[it] for it in rows.column_names})
            if not all(_alike(rows[it], wanted.field(it).type) for it in rows.column_names):
                raise pa.ArrowInvalid
            parts[name] = rows if rows.schema == wanted else rows.cast(wanted)
    except pa.ArrowException:
        raise NotPortable("The ids or the times are of several types.") from None
    return parts


def _alike(column: pa.ChunkedArray, to: pa.DataType) -> bool:
    """A cast would make the text '7' and the number 7 one id."""
    return bool(column.null_count == len(column) or (column.type in TEXTS) == (to in TEXTS))


def _no_rows(schema: Schema) -> pa.Table:
    """SQLite tells a query's types only by its rows."""
    user, item = (ID_TYPES.get(ids.kind, "string") for ids in (schema.user, schema.item))
    types = {"id": user, "rater": item, "rating": "double", "rated_at": "int64"}
    return pa.table({name: pa.nulls(0, kind) for name, kind in types.items()})


def _copied(schema: Schema, types: pa.Schema) -> Schema:
    def renamed(ids: Ids, column: str) -> Ids:
        declared = DIGITS if ids.declared == DIGITS else ""  # a type may change on the way
        return replace(ids, column=column, declared=declared, suffix="", loose=False)

    return replace(
        schema,
        relation="copied",
        table=None,
        user=renamed(schema.user, "id"),
        item=renamed(schema.item, "rater"),
        rating=None if schema.kind == "pairs" else "rating",
        time=schema.time and "rated_at",
        time_kind="text" if schema.reads_time and types.field("rated_at").type in TEXTS else "",
        event="kind" if schema.carries_evidence else None,
        evidence="evidence" if schema.carries_evidence else None,
        rating_may_be_text=False,
        clean=True,
    )
