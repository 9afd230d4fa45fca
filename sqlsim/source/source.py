"""Which rows are the ratings, as the user names them. A stored table remembers this."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from sqlsim.engines.base import Database, Relation
from sqlsim.errors import Error, Option, unknown
from sqlsim.models.metric.metric_files import Kind
from sqlsim.query.user_sql import single_select

Duplicates = Literal["latest", "mean", "sum", "max", "error"]
DUPLICATES: tuple[Duplicates, ...] = get_args(Duplicates)
Cell = tuple[str, str, str]  # of attributes: an item's id, a field's name and its text
KEPT = ["item_id", "sqlsim_field", "sqlsim_text"]  # the columns of a table of cells


@dataclass(frozen=True)
class Attributes:
    """Where to read what describes the items. One field is given."""

    query: str | None = None
    file: str | None = None
    cells: tuple[Cell, ...] = field(default=(), hash=False, repr=False)  # a frame's


@dataclass(frozen=True)
class Source:
    table: str | None = None
    schema: str | None = None
    query: str | None = None
    user: str | None = None
    item: str | None = None
    rating: str | None = None
    weight: str | None = None
    time: str | None = None
    duplicates: str | None = None
    max_per_user: int | None = None
    hex_uuids: tuple[str, ...] = ()  # columns that a framework shows as UUIDs
    event: str | None = None  # the column of each row's kind
    goal: tuple[str, ...] = ()  # the kinds that count as having an item, as text
    attributes: Attributes | None = None

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Source":
        source, attributes = cls(**fields), fields.get("attributes")
        if attributes:
            cells = tuple(map(tuple, attributes["cells"]))
            source = replace(source, attributes=Attributes(**{**attributes, "cells": cells}))
        return replace(source, hex_uuids=tuple(source.hex_uuids), goal=tuple(source.goal))

    def __str__(self) -> str:
        return ".".join(filter(None, (self.schema, self.table))) or "the query"

    @property
    def kind(self) -> Kind:
        """The sum of a pair's bare rows is a count, and so a weight."""
        if self.rating:
            return "ratings"
        return "weights" if self.weight or self.duplicates == "sum" else "pairs"

    @property
    def rule(self) -> str:
        """How a repeated pair is resolved."""
        if self.duplicates is None:
            return "sum" if self.weight else "latest" if self.time else "mean"
        if self.duplicates not in DUPLICATES:
            raise unknown("rule", self.duplicates, DUPLICATES, " for ", Option("duplicates"))
        if self.duplicates == "latest" and not self.time:
            latest = Option("duplicates", "latest")
            raise Error(latest, " needs a time column. Name one, or choose another rule.")
        return self.duplicates

    def relation(self, db: Database) -> tuple[str, Relation | None]:
        """What to read from, and the table if it is one."""
        if self.query is not None:
            return single_select(str(self.query)), None
        table = db.table(str(self.table), self.schema)
        return db.qualified(table), table
