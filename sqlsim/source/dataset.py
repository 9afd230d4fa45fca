"""The ratings, where a query can read them: in the user's database, or in a snapshot."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlsim.engines.base import Database, Row
from sqlsim.lazy import cached_property
from sqlsim.query.plans import Plan, SimilarityPlan
from sqlsim.query.renderer import compose
from sqlsim.source.schema import Schema, resolve
from sqlsim.source.source import Attributes, Source

if TYPE_CHECKING:
    import pyarrow as pa

ALL = Plan()


class Dataset:
    """It lasts for one call, so what it knows of the schema cannot go out of date."""

    db: Database
    schema: Schema
    attributes: Attributes | None = None  # if they are to be read

    def __init__(self, db: Database, schema: Schema, attributes: Attributes | None = None) -> None:
        self.db, self.schema, self.attributes = db, schema, attributes

    def having(self, **changes: Any) -> Dataset:
        return Dataset(self.db, replace(self.schema, **changes), self.attributes)

    def sql(self, step: str, plan: Plan = ALL, **names: object) -> str:
        return compose(step, self.db.dialect, self.schema, plan, **names)

    def rows(
        self, step: str, plan: Plan = ALL, values: Values | None = None, **names: object
    ) -> list[Row]:
        return self.db.rows(self.sql(step, plan, **names), values)

    def export(self, step: str, plan: Plan = ALL, **names: object) -> pa.Table:
        return self.db.export(self.sql(step, plan, **names))

    def has_rows(self, where: str = "true") -> bool:
        rows = f"({self.sql('source')}) AS found"
        return bool(self.db.rows(f"SELECT 1 FROM {rows} WHERE {where} LIMIT 1"))

    def is_empty(self) -> bool:
        return not self.has_rows()

    def is_keyed(self) -> bool:
        """Whether, at this moment, a key of the user's keeps a pair from coming twice."""
        schema, pair = self.schema, (self.schema.user.column, self.schema.item.column)
        return bool(schema.table and not schema.unique and self.db.has_key(schema.table, *pair))

    @cached_property
    def checksum(self) -> str:
        return self.db.checksum(self.sql("source"))

    def liked(self) -> float | None:
        """The lowest rating that counts as liking."""
        return self.rows("liked")[0][0] if self.schema.kind == "ratings" else None

    def joined_rows(self, of: str) -> float:
        return float(self.rows("checks.join_size", Plan(of))[0][1])

    def each_pair_once(self, plan: SimilarityPlan) -> SimilarityPlan:
        """For a query over all pairs: half of the join, mirrored, and spread out."""
        if plan.formula and plan.formula.within:  # whose pairs have a direction
            return plan
        return replace(plan, half=True, tasks=self.db.tasks_for(lambda: self.joined_rows(plan.of)))

    def listed(self, ids: Iterable[Any]) -> str:
        """Ids as the database has them, ready for `IN (...)`. It may be empty."""
        return ", ".join(self.db.dialect.literal(each) for each in ids if each is not None)

    def one_of(self, ids: Iterable[Any]) -> str:
        """A condition to put after a column."""
        return f"IN ({self.listed(ids) or 'NULL'})"


def locate(
    db: Database, source: Source, with_time: bool = False, inputs: Collection[str] = ()
) -> Dataset:
    """The source as it is today, in the user's database. `inputs` are those of a `Model`."""
    with_evidence = bool(source.event) and "evidence" in inputs
    schema = replace(resolve(source, db), carries_time=with_time, carries_evidence=with_evidence)
    return Dataset(db, schema, source.attributes if "attributes" in inputs else None)


class Values(dict[str, object]):
    """A statement's values: bound where the engine then reuses its plan, and else written out."""

    def __init__(self, db: Database, binds: bool = True) -> None:
        self._dialect, self.binds = db.dialect, binds and db.dialect.reuses_plans

    def add(self, name: str, value: object) -> str:
        if not self.binds:
            return self._dialect.literal(value)
        self[name] = value
        return f":{name}"
