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
from sqlsim.query.user_sql import bare, single_select, with_values
from sqlsim.source.dataset import Dataset
from sqlsim.source.frameworks import fetched_if_elsewhere, query_text
from sqlsim.source.given import FEW_ROWS, values_of
from sqlsim.source.ids import Ids, each_of

MOST_IDS = 1_000_000
LIKE_A_QUERY = re.compile(r"(?is)[\s(]*(?:select\b|from\s|values\s*\(|with\s.*\bas\b.*\()")
SURELY_A_QUERY = re.compile(r"(?s)[\s(]*(?:SELECT\s|(?i:(?:select|with)\s.*\bfrom\s))")
PLAIN = (str, int, list, tuple, set, frozenset, range)


@dataclass(frozen=True)
class Selection:
    """Some ids, as a list or as a query that runs where the ratings are."""

    here: Dataset
    axis: str
    given: list[Any] | str

    def found(self) -> list[Any]:
        given = self.given
        return given if isinstance(given, list) else [id for (id,) in self.here.db.rows(given)]

    def _on(self, place: Dataset) -> list[Any] | str:
        """A copy has none of the user's tables, so it gets the query's result."""
        if place.db is self.here.db:
            return self.given
        return _held(place.schema.ids(self.axis), self.found())

    def members(self, place: Dataset) -> str:
        """What goes inside `IN (...)`. It may be empty."""
        given = self._on(place)
        is_short = isinstance(given, list) and len(given) <= FEW_ROWS
        return place.listed(given) if is_short else self._as_query(place, given)

    def query(self, place: Dataset) -> str:
        return self._as_query(place, self._on(place))

    def _as_query(self, place: Dataset, given: list[Any] | str) -> str:
        if isinstance(given, str):
            return given
        return values_of(place, ((each,) for each in given), place.schema.ids(self.axis))


@dataclass(frozen=True)
class Filters:
    among: Selection | None = None
    exclude: Selection | None = None

    @classmethod
    def of(cls, here: Dataset, axis: str, among: Any, exclude: Any) -> Filters:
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

    def on(self, place: Dataset) -> tuple[str | None, str | None]:
        """`among` and `exclude` for a plan."""
        among = (self.among.members(place) or "NULL") if self.among else None
        return among, (self.exclude.members(place) or None) if self.exclude else None


def families(here: Dataset, place: Dataset, one_per: Any) -> str | None:
    """A query of (item, family) that runs on `place`, from a mapping or a query."""
    if one_per is None:
        return None
    ids, one_per = place.schema.item, fetched_if_elsewhere(one_per, here.db)
    if not isinstance(one_per, Mapping):
        query = _query(here, "items", "one_per", one_per)
        if not query or len(columns := here.db.columns(query)) != 2:
            raise Error(Option("one_per"), " takes a mapping or a query of items and families.")
        item, family = _id_column(here, here.schema.item, query, columns), [*columns][1]
        query = f"SELECT {item}, {here.db.dialect.quote(family)} FROM {query} AS given"
        if place.db is here.db:
            return query
        one_per = dict(here.db.rows(query))
    elif len(one_per) > MOST_IDS:
        raise _too_many("one_per")
    numbers: dict[Any, int] = {}
    named = ((item, family) for item, family in one_per.items() if family is not None)
    rows = [(ids.inward(item), numbers.setdefault(family, len(numbers))) for item, family in named]
    return values_of(place, rows, ids, None)


def _selection(here: Dataset, axis: str, role: str, given: Any) -> Selection | None:
    if given is None:
        return None
    given = fetched_if_elsewhere(given, here.db)
    if role == "among" and isinstance(given, Mapping):
        keys = " takes ids, and would ignore a mapping's values. Give its keys in a list. Raising"
        raise Error(
            Option("among"), keys, " or lowering items is the job of ", Option("boost"), "."
        )
    ids = here.schema.ids(axis)
    if not (query := _query(here, axis, role, given)):
        if len(listed := list(islice(each_of(given), MOST_IDS + 1))) > MOST_IDS:
            raise _too_many(role)
        return Selection(here, axis, _held(ids, listed))
    # Inside our query, a column that its tables lack could silently be taken for one of ours.
    try:
        columns = here.db.columns(query)
    except Error as error:
        if isinstance(given, str):
            error.args += (" For ", Option(role), " to be an id, put it in a list.")
        raise
    if len(columns) != 1:
        named = ", ".join(columns)
        raise Error("The query for ", Option(role), f" must give one column of ids, not {named}.")
    column = _id_column(here, ids, query, columns)
    select = f"SELECT {column} FROM {query} AS given WHERE {column} IS NOT NULL"
    return Selection(here, axis, select)


def _held(ids: Ids, given: Iterable[Any]) -> list[Any]:
    """A NULL would make NOT IN refuse everything."""
    return [each for each in ids.all_inward(given) if each is not None]


def _too_many(role: str) -> Error:
    most = f" takes at most {MOST_IDS:,} ids. Put them in a table, and give a query of it."
    return Error(Option(role), most)


def _id_column(here: Dataset, ids: Ids, query: str, columns: Mapping[str, str]) -> str:
    """A query's first column, made to compare as the ratings' ids do."""
    db, (name, declared) = here.db, next(iter(columns.items()))
    column = db.dialect.quote(name)
    # On SQLite our side of a comparison decides that text compares by its bytes.
    collates = ids.kind == "text" and not db.dialect.loose_types
    return column + (db.id_type(query, column, declared).suffix if collates else "")


def _is_query(here: Dataset, axis: str, text: str) -> bool:
    """For `exclude`, which also takes one id, and a film may be called "From Hell"."""
    code, ids = bare(text, names=True), here.schema.ids(axis)
    if not LIKE_A_QUERY.match(code):
        return False
    if SURELY_A_QUERY.match(code) or ids.kind not in ("text", "other"):
        return True
    return not here.rows("queries/known_ids", Plan(axis, seeds=here.one_of([ids.inward(text)])))


def _query(here: Dataset, axis: str, role: str, given: Any) -> str | None:
    """The SQL in brackets, from text, text with its parameters, or a framework's query."""
    dialect = here.db.dialect
    if isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[0], str):
        text, values = given
        if isinstance(values, Mapping | list | tuple):
            return with_values(single_select(text), values, dialect)
        if re.search(r"[?]|%s|\$1", bare(text)) and _is_query(here, axis, text):
            return with_values(single_select(text), [values], dialect)
    if not isinstance(given, PLAIN):
        text = query_text(given, here.db)
        return text and single_select(text)
    if isinstance(given, str) and (role != "exclude" or _is_query(here, axis, given)):
        return single_select(plain(given), f"For {role} to be ids, put them in a list.")
    return None
