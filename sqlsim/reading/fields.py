"""One role's column on its way from raw cells to checked values."""

from abc import ABC, abstractmethod
from typing import Any

from sqlsim.errors import Error, Option, Part
from sqlsim.reading.table import UNTYPED, Table, Workspace, literal

PARSED = "sqlsim_parsed"
BLANKS = literal(" \t\n\r\N{NO-BREAK SPACE}\0")


class Field(ABC):
    """A source is scanned once. A cell that a cheap cast settles becomes a value, and any other
    is kept as text, so that `final` can decide with the whole column in view."""

    def __init__(self, role: str, position: int, table: Table, workspace: Workspace) -> None:
        self.table, self.position, self.workspace = table, position, workspace
        self.role, self.type, self.options = role, table.types[position], workspace.options
        self.cell, self.guess = f"c{position}", f"{role}_guess"
        self.value, self.text = f"{role}_value", f"{role}_text"
        self.noun = "weight" if role == "rating" and self.options.is_weighted else role
        self.has_text = True  # false when every cell has a value
        self.is_text = self.type in (UNTYPED, "VARCHAR") or self.type.startswith("ENUM")
        if self.type.startswith(("STRUCT", "MAP")) or self.type.endswith("]"):
            raise Error(
                f"The {self.noun} column of {table.name} is nested. Give one value a row, or pass ",
                Option("baskets", True),
                " if each list is a basket.",
            )

    @abstractmethod
    def cast(self) -> tuple[str, str]:
        """SQL for a cell's cheap cast, and for whether that (as `self.guess`) can be trusted."""

    @abstractmethod
    def expects_text(self) -> bool:
        """Whether the first rows have cells that the cast will not settle."""

    @abstractmethod
    def final(self, kept: str) -> str:
        """SQL for the staged column, once the rows that meet `kept` have been checked."""

    def leftover(self) -> str:
        """SQL for the text of a cell that has no value, and NULL for an empty one."""
        if self.type in ("FLOAT", "DOUBLE"):
            return f"nullif({self.cell}, 'NaN')::VARCHAR"
        text = f"{self.cell}::VARCHAR"  # trimming is slow, so look at both ends first
        is_bare = " AND ".join(
            f"ascii({end}) BETWEEN 33 AND 126" for end in (text, f"right({text}, 1)")
        )
        return f"if({is_bare}, {text}, nullif(trim({text}, {BLANKS}), ''))"

    def doubts(self) -> list[tuple[Part, ...]]:
        """What is worth telling about the values of `staged`. A grave doubt is raised."""
        return []

    def is_filled(self) -> str:
        return f"({self.value} IS NOT NULL OR {self.text} IS NOT NULL)"

    def is_usable(self) -> str:
        return self.is_filled()

    def has_values(self) -> bool:
        return bool(self.table.sampled(self.position)) or self.any_row(self.is_filled())

    def summary(self, aggregates: str, where: str) -> tuple[Any, ...]:
        query = f"SELECT {aggregates} FROM {PARSED} WHERE {where}"
        return self.workspace.connection.execute(query).fetchall()[0]

    def any_row(self, where: str) -> bool:
        query = f"SELECT 1 FROM {PARSED} WHERE {where} LIMIT 1"
        return bool(self.workspace.connection.execute(query).fetchall())

    def refuse(self, where: str, *problem: Part) -> None:
        """Raise for the first row that meets `where`, if any does."""
        if self.any_row(where):
            shown = f"coalesce({self.text}, {self.value}::VARCHAR)"
            index, cell = self.summary(f"min(position), arg_min({shown}, position)", where)
            place = self.table.place(index)
            raise Error(f"{self.table.name}, {place}: the {self.noun} {cell[:80]!r} ", *problem)
