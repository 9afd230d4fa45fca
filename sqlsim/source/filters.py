"""`among`, `exclude`, `one_per` and `boost`: ids or a mapping, or a query of the caller's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

from sqlsim.errors import Error, Option, Part
from sqlsim.query.dialects import SQLITE, plain
from sqlsim.query.plans import Plan
from sqlsim.query.scanning import bare
from sqlsim.query.user_sql import single_select, with_values
from sqlsim.source.dataset import Dataset
from sqlsim.source.frameworks import adapter_of, fetched_if_elsewhere
from sqlsim.source.given import FEW_ROWS, values_of
from sqlsim.source.ids import Ids, an_id, each_of, kind_of

MOST_IDS = 1_000_000
LARGEST = 1e100  # of a weight or a factor
LIKE_A_QUERY = re.compile(r"(?is)[\s(]*(?:select\b|from\s|values\s*\(|with\s.*\bas\b.*\()")
SURELY_A_QUERY = re.compile(r"(?s)[\s(]*(?:SELECT\s|(?i:(?:select|with)\s.*\bfrom\s))")
READS_ALL = re.compile(r"\b(SCAN|AUTOMATIC|MATERIALIZE|CO-ROUTINE)\b")  # in SQLite's plans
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

    def is_probed(self, data: Dataset, role: str) -> bool:
        """Whether to write EXISTS. SQLite needs an index for that, and others plan IN alike."""
        db, declared = self.origin.db, self.origin.schema.ids(self.axis).declared or "BLOB"
        if data.db is not db or not isinstance(self.given, str):
            return False
        if db.dialect is not SQLITE:
            return role == "exclude"
        whole = f"EXPLAIN QUERY PLAN SELECT 1 FROM ({self.given})"
        one = f"{whole} WHERE CAST(0 AS {declared}) COLLATE BINARY = sqlsim_id"
        for_all, for_one = ([row[3] for row in db.rows(each)] for each in (whole, one))
        return for_one != for_all and not READS_ALL.search(" ".join(for_one))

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
            selection(origin, axis, "among", among), selection(origin, axis, "exclude", exclude)
        )

    def __bool__(self) -> bool:
        return bool(self.among or self.exclude)

    def without(self, more: Selection) -> Filters:
        """Leaving out some more ids."""
        if not self.exclude:
            return replace(self, exclude=more)
        both = [*self.exclude.found(), *more.found()]
        return replace(self, exclude=replace(more, given=both))

    def probed(self, data: Dataset) -> tuple[str, ...]:
        """For a plan that has few ids to test."""
        given = vars(self).items()
        return tuple(role for role, each in given if each and each.is_probed(data, role))

    def on(self, data: Dataset) -> tuple[str | None, str | None]:
        """`among` and `exclude` for a plan."""
        among = (self.among.members(data) or "NULL") if self.among else None
        return among, (self.exclude.members(data) or None) if self.exclude else None


def families(origin: Dataset, data: Dataset, one_per: Any) -> str | None:
    """A query of (item, family) that runs on `data`, from a mapping or a query."""
    found = _by_item(origin, data, "one_per", "families", one_per)
    if not isinstance(found, list):
        return found
    numbers: dict[Any, int] = {}
    rows = [(item, numbers.setdefault(family, len(numbers))) for item, family in found]
    # A query of order lines gives each row many times, and every one would be joined.
    return values_of(data, dict.fromkeys(rows), data.schema.item, None)


def factors(origin: Dataset, data: Dataset, boost: Any) -> str | None:
    """A query of (item, factor) that runs on `data`, from a mapping or a query."""
    dialect = origin.db.dialect
    number = dialect.text_as_number if dialect.loose_types else f"CAST({{}} AS {dialect.double})"
    found = _by_item(origin, data, "boost", "factors", boost, number)
    if not isinstance(found, list):
        return found
    if isinstance(boost, Mapping):
        rows = [(item, amount(factor, "A factor in ", Option("boost"))) for item, factor in found]
    else:  # a query's rows, which mean on a copy what they would in place
        rows = [(item, max(factor, 0)) for item, factor in found if factor <= LARGEST]
    return values_of(data, rows, data.schema.item, None)


def pairs(origin: Dataset, data: Dataset, given: Any) -> str | None:
    """A query of (user, item) that runs on `data`, from a query, pairs, or each user's items."""
    if given is None:
        return None
    role, db, given = "exclude_pairs", origin.db, fetched_if_elsewhere(given, origin.db)
    refusal = Error(
        Option(role), " takes a mapping of users to items, or pairs or a query of both."
    )
    if isinstance(given, Mapping):
        given = ((user, item) for user, items in given.items() for item in each_of(items))
    elif query := _query(origin, "items", role, given):
        if len(columns := [*db.columns(query).items()]) != 2:
            raise refusal
        both = zip((origin.schema.user, origin.schema.item), columns, strict=True)
        user, item = (_id_column(origin, ids, query, dict([column])) for ids, column in both)
        query = f"SELECT {user} AS user_id, {item} AS item_id FROM {query} AS given"
        if data.db is db:
            return query
        given = db.rows(query)
    if len(rows := list(each_of(given))) > MOST_IDS and data.db is db:
        raise _too_many(role)
    if any(isinstance(row, str) or not isinstance(row, Sequence) or len(row) != 2 for row in rows):
        raise refusal
    users, items = data.schema.user, data.schema.item
    held = ((users.inward(an_id(user)), items.inward(an_id(item))) for user, item in rows)
    return values_of(data, held, users, items)


def amount(given: Any, *what: Part) -> float:
    if not (isinstance(given, Real | Decimal) and 0 <= float(given) <= LARGEST):
        raise Error(*what, f" must be a number from 0, not {given!r}.")
    return float(given)


def _by_item(
    origin: Dataset, data: Dataset, role: str, of_what: str, given: Any, value: str = "{}"
) -> str | list[tuple[Any, Any]] | None:
    """A query of an item and a value, or where that cannot run, the rows that have a value."""
    if given is None:
        return None
    db, given = origin.db, fetched_if_elsewhere(given, origin.db)
    if isinstance(given, Mapping):
        if len(given) > MOST_IDS:
            raise _too_many(role)
        rows: Iterable[Any] = given.items()
    else:
        query = _query(origin, "items", role, given)
        if not query or len(columns := db.columns(query)) != 2:
            raise Error(Option(role), f" takes a mapping or a query of items and {of_what}.")
        item = _id_column(origin, origin.schema.item, query, columns)
        value = value.format(db.dialect.quote([*columns][1]))
        query = f"SELECT {item} AS item_id, {value} AS {role} FROM {query} AS given"
        if data.db is db:
            return query
        rows = db.rows(query)
    return [(data.schema.item.inward(item), each) for item, each in rows if each is not None]


def selection(origin: Dataset, axis: str, role: str, given: Any) -> Selection | None:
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
    select = f"SELECT {column} AS sqlsim_id FROM {query} AS given WHERE {column} IS NOT NULL"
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
    if ids.coerced and (ids.is_text or kind_of(declared) != ids.kind):
        return ids.exactly(column)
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
