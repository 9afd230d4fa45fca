"""`among`, `exclude` and `one_per`: ids, or a query of the caller's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlsim.errors import Error, Option
from sqlsim.query.user_sql import single_select, with_values
from sqlsim.source.frameworks import query_text
from sqlsim.source.ids import Ids
from sqlsim.source.place import Place

# Stricter than a query need be, since a title may start with "With" or "Select".
LIKE_A_QUERY = re.compile(r"(?s)(?:[\s(]|--[^\n]*)*(?:SELECT\s|(?i:(?:select|with)\s.*\bfrom\s))")
PLAIN = (str, int, list, tuple, set, frozenset, range)


@dataclass(frozen=True)
class Selection:
    """Some ids, as a list or as a query that runs where the ratings are."""

    here: Place
    axis: str
    given: list[Any] | str

    def found(self) -> list[Any]:
        given = self.given
        return given if isinstance(given, list) else [id for (id,) in self.here.db.rows(given)]

    def _on(self, place: Place) -> list[Any] | str:
        """A copy has none of the user's tables, so it gets the query's result."""
        if place.db is self.here.db:
            return self.given
        return place.schema.ids(self.axis).all_inward(self.found())

    def members(self, place: Place) -> str:
        """What goes inside `IN (...)`. It may be empty."""
        given = self._on(place)
        return given if isinstance(given, str) else place.listed(given)

    def query(self, place: Place) -> str:
        given = self._on(place)
        if isinstance(given, str):
            return given
        return values_of(place, ((each,) for each in given), place.schema.ids(self.axis))


@dataclass(frozen=True)
class Filters:
    among: Selection | None = None
    exclude: Selection | None = None

    @classmethod
    def of(cls, here: Place, axis: str, among: Any, exclude: Any) -> Filters:
        return cls(
            _selection(here, axis, "among", among), _selection(here, axis, "exclude", exclude)
        )

    def __bool__(self) -> bool:
        return bool(self.among or self.exclude)

    def without(self, more: Selection) -> Filters:
        """Leaving out some more ids."""
        if not self.exclude:
            return replace(self, exclude=more)
        both = [*self.exclude.found(), *more.found()]
        return replace(self, exclude=replace(more, given=both))

    def on(self, place: Place) -> tuple[str | None, str | None]:
        """`among` and `exclude` for a plan."""
        among = (self.among.members(place) or "NULL") if self.among else None
        return among, (self.exclude.members(place) or None) if self.exclude else None


def families(here: Place, place: Place, one_per: Any) -> str | None:
    """A query of (item, family) that runs on `place`, from a mapping or a query."""
    if one_per is None:
        return None
    ids = place.schema.item
    if not isinstance(one_per, Mapping):
        query = _query(here, "one_per", one_per)
        if not query or len(columns := here.db.columns(query)) != 2:
            raise Error(Option("one_per"), " takes a mapping or a query of items and families.")
        item, family = map(here.db.dialect.quote, columns)
        query = f"SELECT {item}, {family} FROM {query} AS given"
        if place.db is here.db:
            return query
        one_per = dict(here.db.rows(query))
    numbers: dict[Any, int] = {}
    named = ((item, family) for item, family in one_per.items() if family is not None)
    rows = [(ids.inward(item), numbers.setdefault(family, len(numbers))) for item, family in named]
    return values_of(place, rows, ids, None)


def values_of(place: Place, rows: Iterable[Sequence[Any]], *columns: Ids | None) -> str:
    """Rows as a query. `columns` has the type of each that holds ids."""
    dialect, literal = place.db.dialect, place.db.dialect.literal

    def cell(value: Any, ids: Ids | None) -> str:
        if ids and value is None and not (ids.declared or ids.loose):
            # To DuckDB 1, a column of bare NULLs holds integers.
            return f"(SELECT {ids.sql(dialect)} FROM {place.schema.relation} AS source LIMIT 0)"
        return ids.typed(literal(value)) if ids else literal(value)

    def written(row: Sequence[Any]) -> str:
        return f"({', '.join(map(cell, row, columns))})"

    nothing = [None if ids else 0 for ids in columns]  # VALUES cannot be empty
    return f"SELECT * FROM (VALUES {', '.join(map(written, list(rows) or [nothing]))}) AS given"


def _selection(here: Place, axis: str, role: str, given: Any) -> Selection | None:
    if given is None:
        return None
    ids = here.schema.ids(axis)
    if not (query := _query(here, role, given)):
        return Selection(here, axis, [each for each in ids.all_inward(given) if each is not None])
    # Inside our query, a column that its tables lack could silently be taken for one of ours.
    db, columns = here.db, here.db.columns(query)
    if len(columns) != 1:
        named = ", ".join(columns)
        raise Error("The query for ", Option(role), f" must give one column of ids, not {named}.")
    [(name, declared)] = columns.items()
    column = db.dialect.quote(name)
    # On SQLite our side of a comparison decides that text compares by its bytes.
    collates = ids.kind == "text" and not db.dialect.loose_types
    suffix = db.id_type(query, column, declared).suffix if collates else ""
    select = f"SELECT {column}{suffix} FROM {query} AS given WHERE {column} IS NOT NULL"
    return Selection(here, axis, select)


def _query(here: Place, role: str, given: Any) -> str | None:
    """The SQL in brackets, from text, text with its parameters, or a framework's query."""
    dialect = here.db.dialect
    if isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[0], str):
        text, values = given
        if isinstance(values, Mapping | list | tuple):
            return single_select(with_values(text, values, dialect))
        if LIKE_A_QUERY.match(text) and re.search(r"[?]|%s|\$1", text):
            return single_select(with_values(text, [values], dialect))
    if not isinstance(given, PLAIN):
        text = query_text(given, dialect)
        return text and single_select(text)
    if isinstance(given, str) and (role != "exclude" or LIKE_A_QUERY.match(given)):
        return single_select(given, f"For {role} to be ids, put them in a list.")
    return None
