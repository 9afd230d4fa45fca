"""`among`, `exclude` and `one_per`: ids, or a query of the caller's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from sqlsim.errors import Error, Option
from sqlsim.query.dialects import plain
from sqlsim.query.plans import Plan
from sqlsim.query.scanning import bare
from sqlsim.query.user_sql import single_select, with_values
from sqlsim.source.dataset import Dataset
from sqlsim.source.frameworks import adapter_of, fetched_if_elsewhere
from sqlsim.source.given import FEW_ROWS, values_of
from sqlsim.source.ids import Ids, each_of

MOST_IDS = 1_000_000
LIKE_A_QUERY = re.compile(r"(?is)[\s(]*(?:select\b|from\s|values\s*\(|with\s.*\bas\b.*\()")
SURELY_A_QUERY = re.compile(r"(?s)[\s(]*(?:SELECT\s|(?i:(?:select|with)\s.*\bfrom\s))")
PLAIN = (str, int, list, tuple, set, frozenset, range)


@dataclass(frozen=True)
class Selection:
    """Some ids, as a list or as a query that runs where the ratings are."""

    origin: Dataset
    axis: str
    given: list[Any] | str

    def found(self) -> list[Any]:
        given = self.given
        return given if isinstance(given, list) else [id for (id,) in self.origin.db.rows(given)]

    def _on(self, data: Dataset) -> list[Any] | str:
        """A copy has none of the user's tables, so it gets the query's result."""
        if data.db is self.origin.db:
            return self.given
        return _held(data.schema.ids(self.axis), self.found())

    def members(self, data: Dataset) -> str:
        """What goes inside `IN (...)`. It may be empty."""
        given = self._on(data)
        is_short = isinstance(given, list) and len(given) <= FEW_ROWS
        return data.listed(given) if is_short else self._as_query(data, given)

    def query(self, data: Dataset) -> str:
        return self._as_query(data, self._on(data))

    def _as_query(self, data: Dataset, given: list[Any] | str) -> str:
        if isinstance(given, str):
            return given
        return values_of(data, ((each,) for each in given), data.schema.ids(self.axis))


@dataclass(frozen=True)
class Filters:
    among: Selection | None = None
    exclude: Selection | None = None

    @classmethod
    def of(cls, origin: Dataset, axis: str, among: Any, exclude: Any) -> Filters:
        return cls(
            _selection(origin, axis, "among", among), _selection(origin, axis, "exclude", exclude)
        )

    def __bool__(self) -> bool:
        return bool(self.among or self.exclude)

    def without(self, more: Selection) -> Filters:
        """Leaving out some more ids."""
        if not self.exclude:
            return replace(self, exclude=more)
        both = [*self.exclude.found(), *more.found()]
        return replace(self, exclude=replace(more, given=both))

    def on(self, data: Dataset) -> tuple[str | None, str | None]:
        """`among` and `exclude` for a plan."""
        among = (self.among.members(data) or "NULL") if self.among else None
        return among, (self.exclude.members(data) or None) if self.exclude else None


def families(origin: Dataset, data: Dataset, one_per: Any) -> str | None:
    """A query of (item, family) that runs on `place`, from a mapping or a query."""
    if one_per is None:
        return None
    ids, one_per = data.schema.item, fetched_if_elsewhere(one_per, origin.db)
    if not isinstance(one_per, Mapping):
        query = _query(origin, "items", "one_per", one_per)
        if not query or len(columns := origin.db.columns(query)) != 2:
            raise Error(Option("one_per"), " takes a mapping or a query of items and families.")
        item, family = _id_column(origin, origin.schema.item, query, columns), [*columns][1]
        query = f"SELECT {item}, {origin.db.dialect.quote(family)} FROM {query} AS given"
        if data.db is origin.db:
            return query
        one_per = dict(origin.db.rows(query))
    elif len(one_per) > MOST_IDS:
        raise _too_many("one_per")
    numbers: dict[Any, int] = {}
    named = ((item, family) for item, family in one_per.items() if family is not None)
    rows = [(ids.inward(item), numbers.setdefault(family, len(numbers))) for item, family in named]
    return values_of(data, rows, ids, None)


def _selection(origin: Dataset, axis: str, role: str, given: Any) -> Selection | None:
    if given is None:
        return None
    given = fetched_if_elsewhere(given, origin.db)
    if role == "among" and isinstance(given, Mapping):
        keys = " takes ids, and would ignore a mapping's values. Give its keys in a list. Raising"
        raise Error(
            Option("among"), keys, " or lowering items is the job of ", Option("boost"), "."
        )
    ids = origin.schema.ids(axis)
    if not (query := _query(origin, axis, role, given)):
        if len(listed := list(islice(each_of(given), MOST_IDS + 1))) > MOST_IDS:
            raise _too_many(role)
        return Selection(origin, axis, _held(ids, listed))
    # Inside our query, a column that its tables lack could silently be taken for one of ours.
    try:
        columns = origin.db.columns(query)
    except Error as error:
        if isinstance(given, str):
            error.args += (" For ", Option(role), " to be an id, put it in a list.")
        raise
    if len(columns) != 1:
        named = ", ".join(columns)
        raise Error("The query for ", Option(role), f" must give one column of ids, not {named}.")
    column = _id_column(origin, ids, query, columns)
    select = f"SELECT {column} FROM {query} AS given WHERE {column} IS NOT NULL"
    return Selection(origin, axis, select)


def _held(ids: Ids, given: Iterable[Any]) -> list[Any]:
    """A NULL would make NOT IN refuse everything."""
    return [each for each in ids.all_inward(given) if each is not None]


def _too_many(role: str) -> Error:
    most = f" takes at most {MOST_IDS:,} ids. Put them in a table, and give a query of it."
    return Error(Option(role), most)


def _id_column(origin: Dataset, ids: Ids, query: str, columns: Mapping[str, str]) -> str:
    """A query's first column, made to compare as the ratings' ids do."""
    db, (name, declared) = origin.db, next(iter(columns.items()))
    column = db.dialect.quote(name)
    # On SQLite our side of a comparison decides that text compares by its bytes.
    collates = ids.kind == "text" and not db.dialect.loose_types
    return column + (db.id_type(query, column, declared).suffix if collates else "")


def _is_query(origin: Dataset, axis: str, text: str) -> bool:
    """For `exclude`, which also takes one id, and a film may be called "From Hell"."""
    code, ids = bare(text, names=True), origin.schema.ids(axis)
    if not LIKE_A_QUERY.match(code):
        return False
    if SURELY_A_QUERY.match(code) or ids.kind not in ("text", "other"):
        return True
    return not origin.rows("checks.known_ids", Plan(axis), ids=origin.one_of([ids.inward(text)]))


def _query(origin: Dataset, axis: str, role: str, given: Any) -> str | None:
    """The SQL in brackets, from text, text with its parameters, or a framework's query."""
    dialect = origin.db.dialect
    if isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[0], str):
        text, values = given
        if isinstance(values, Mapping | list | tuple):
            return with_values(single_select(text), values, dialect)
        if re.search(r"[?]|%s|\$1", bare(text)) and _is_query(origin, axis, text):
            return with_values(single_select(text), [values], dialect)
    if not isinstance(given, PLAIN) and (adapter := adapter_of(given)):
        return single_select(adapter.as_text(given, origin.db))
    if isinstance(given, str) and (role != "exclude" or _is_query(origin, axis, given)):
        return single_select(plain(given), f"For {role} to be ids, put them in a list.")
    return None
