"""What the facade returns."""

from __future__ import annotations

import os
from collections import namedtuple
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Generic, NamedTuple, SupportsIndex, TypeVar, overload

from sqlsim.errors import unknown
from sqlsim.output.display import MOST_SHOWN, html_table, list_table, text_table
from sqlsim.output.extras import optional
from sqlsim.output.labels import title_of

R = TypeVar("R", bound=Sequence[Any])
TITLES = {
    "id": "title",
    "item": "title",
    "neighbour_id": "neighbour_title",
    "because": "because_titles",
}


class Neighbour(NamedTuple):
    id: Any
    score: float
    overlap: int


class RankedNeighbour(NamedTuple):
    id: Any
    neighbour_id: Any
    score: float
    overlap: int
    rank: int


class Prediction(NamedTuple):
    rating: float
    support: int  # how many neighbours it rests on
    basis: str  # "neighbours", or "baseline" when there were none
    user: Any
    item: Any


class Reasons(tuple[Any, ...]):
    """Ids. `kinds` has, for each, "had", "follows", "alike" or the kind of the visitor's event."""

    kinds: tuple[str, ...] = ()

    @classmethod
    def of(cls, ids: Iterable[Any], kinds: Iterable[str]) -> Reasons:
        reasons = cls(ids)
        reasons.kinds = tuple(kinds)
        return reasons


class Recommendation(NamedTuple):
    item: Any
    score: float
    because: tuple[Any, ...]  # the owned items, or the similar users, that did most for it
    basis: str  # "neighbours", or "popular" when nothing is known of the user

    @property
    def kinds(self) -> tuple[str, ...]:
        """What kind of reason each of `because` is."""
        return getattr(self.because, "kinds", ("had",) * len(self.because))


class Prospect(NamedTuple):
    user: Any
    score: float  # that of the item in the user's own list
    because: tuple[Any, ...]


class Rule(NamedTuple):
    """Who has the antecedent also has the consequent."""

    antecedent: Any
    consequent: Any
    overlap: int  # how many have both
    support: float
    confidence: float
    lift: float


def _row(columns: tuple[str, ...], *values: Any) -> tuple[Any, ...]:
    return tuple.__new__(_row_type(columns), values)


@lru_cache(64)
def _row_type(columns: tuple[str, ...]) -> type[tuple[Any, ...]]:
    """Made as it is needed, so it has to tell pickle how."""
    fields = namedtuple("Row", columns, rename=True)  # type: ignore[misc]
    return type("Row", (fields,), {"__reduce__": lambda row: (_row, (columns, *row))})


class Rows(list[R], Generic[R]):
    """A list of results that knows its columns, even when it is empty."""

    __slots__ = ("columns",)

    def __init__(self, columns: Sequence[str], rows: Iterable[R] = ()) -> None:
        self.extend(rows)
        self.columns = columns

    @overload
    def __getitem__(self, at: SupportsIndex) -> R: ...

    @overload
    def __getitem__(self, at: slice) -> Rows[R]: ...

    def __getitem__(self, at: Any) -> Any:
        found = super().__getitem__(at)
        return Rows(self.columns, found) if isinstance(at, slice) else found

    def __repr__(self) -> str:
        """A list's, with a row on each line when they do not fit on one."""
        rows = [repr(row) for row in self[:MOST_SHOWN]]
        rows += [f"... {len(self) - MOST_SHOWN:,} more"] * (len(self) > MOST_SHOWN)
        return "[" + (", " if len(", ".join(rows)) < 99 else ",\n ").join(rows) + "]"

    def __str__(self) -> str:
        return (list_table if "because" in self.columns else text_table)(self.columns, self)

    def _repr_html_(self) -> str:
        return html_table(self.columns, self)

    def labelled(self, labels: Mapping[Any, str], *columns: str) -> Rows[tuple[Any, ...]]:
        """With titles from `Ratings.labels` after these columns of ids, or after the usual ones."""
        for column in set(columns) - set(self.columns):
            raise unknown("column", column, self.columns)
        chosen = columns or ("id", "neighbour_id", "item", "antecedent", "consequent")

        def titled(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(title_of(each, labels, str(each)) for each in value)
            return title_of(value, labels)

        names, values = [], []
        for at, name in enumerate(self.columns):
            names.append(name)
            values.append([row[at] for row in self])
            if name in chosen:
                names.append(TITLES.get(name, f"{name}_title"))
                values.append([titled(row[at]) for row in self])
        return named_rows(names, zip(*values, strict=True))

    def instances(self, model: Any, field: str = "pk") -> list[Any]:
        """The Django objects that the rows name, in order and in one query.

        `model` may be a QuerySet. Each object has its row as `.sqlsim`.

        >>> picks.recommend(7).instances(Product)
        """
        from sqlsim.source.querysets import instances

        for column in ("neighbour_id", "item", "id"):
            if column in self.columns:
                return instances(self, self.columns.index(column), model, field)
        raise unknown("column", "item", self.columns)

    def to_dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self]

    def to_arrow(self) -> Any:
        from sqlsim.output.arrow import arrow_table

        return arrow_table(self.columns, self)

    def to_pandas(self) -> Any:
        return optional("pandas").DataFrame(list(self), columns=list(self.columns))

    def to_polars(self) -> Any:
        return optional("polars").from_arrow(self.to_arrow())

    def export(self, path: str | os.PathLike[str], format: str | None = None) -> int:
        """Write a csv, json, jsonl or parquet file, and give the count of rows."""
        from sqlsim.output import writers

        if (format := writers.format_for(path, format)) == "parquet":
            table = self.to_arrow()
            writers.write_parquet(path, table.schema, table.to_batches())
        else:
            writers.write_text(path, format, self.columns, self)
        return len(self)


def named_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Rows[tuple[Any, ...]]:
    """For results that have no type of their own, so that their fields have names too."""
    names = tuple(columns)
    return Rows(columns, (_row(names, *row) for row in rows))
