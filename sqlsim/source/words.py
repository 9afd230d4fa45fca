"""The words that describe each item, as they are today."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from typing import Any

import pyarrow as pa

from sqlsim.engines.base import NotPortable
from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error, Option
from sqlsim.query.dialects import DUCKDB
from sqlsim.query.renderer import render
from sqlsim.query.user_sql import single_select
from sqlsim.reading.cells import as_text, is_collection
from sqlsim.source.dataset import Dataset
from sqlsim.source.given import values_of
from sqlsim.source.ids import Ids
from sqlsim.source.schema import Schema
from sqlsim.source.source import KEPT, Attributes, Cell

CELLS = pa.schema({"item": pa.int32(), "field": pa.string(), "cell": pa.large_string()})


class Words:
    """(word, item) pairs, which are compared as (user, item) pairs are."""

    def __init__(self, origin: Dataset, attributes: Attributes) -> None:
        self._origin, ids = origin, _item_ids(origin)
        names, rows = _rows(origin, attributes)
        numbers: dict[Any, int] = {}
        cells = [
            (numbers.setdefault(id, len(numbers)), field, _folded(text))
            for given, field, text in _cells(names, rows)
            if (id := ids.inward(given)) is not None
        ]
        are_strays = ids.kind == "integer" and not any(type(id) is int for id in numbers)
        if (are_strays or not cells) and (odd := next(_cells(names, rows), None)):
            raise Error(
                "The first column of ",
                Option("attributes"),
                f" must hold the items' ids, and {odd[0]!r} cannot be one.",
            )
        if ids.kind == "text" and (had := set(_first_items(origin, 100))).isdisjoint(numbers):
            _refuse_ids_among(_cells(names, rows), had)
        self.items = list(numbers)
        columns = [*zip(*cells, strict=True)] or [()] * len(CELLS)
        with closing(DuckDB.calculator()) as db:
            db.register("cells", pa.table(columns, schema=CELLS))
            self._pairs = db.export(render("words", DUCKDB))
            named = pa.array(map(repr, self.items), pa.string()).take(self._pairs["item"])
            db.register("named", self._pairs.set_column(0, "item", named))
            self.checksum = db.checksum("FROM named")

    @classmethod
    def of(cls, origin: Dataset) -> "Words | None":
        return cls(origin, origin.attributes) if origin.attributes else None

    @property
    def schema(self) -> Schema:
        word, item = Ids("word", kind="text"), replace(self._origin.schema.item, column="item")
        return Schema("", None, word, item, "pairs", None, None, "mean", None, False, True, True)

    def rows(self) -> pa.Table:
        """As the step `source` would give them."""
        try:
            items = pa.array(self.items).take(self._pairs["item"])
        except (pa.ArrowException, OverflowError):
            raise NotPortable("The ids of the described items are of several types.") from None
        ones = pa.repeat(1.0, len(items))
        return pa.table({"id": self._pairs["word"], "rater": items, "rating": ones})

    def in_place(self) -> Dataset:
        """Written out as a query, for a database whose rows stay where they are."""
        origin, schema, pairs = self._origin, self.schema, self._pairs.to_pydict()
        rows = zip(pairs["word"], map(self.items.__getitem__, pairs["item"]), strict=True)
        values = values_of(origin, rows, replace(schema.user, loose=True), origin.schema.item)
        relation = f"(WITH words (word, item) AS ({values}) SELECT * FROM words)"
        return Dataset(origin.db, replace(schema, relation=relation, clean=bool(self._pairs)))


def read_cells(given: Any) -> tuple[Cell, ...]:
    """Of a file or a data frame, to be kept."""
    return tuple((as_text(id), field, text) for id, field, text in _cells(*_read(given)))


def cells_of(origin: Dataset, attributes: Attributes) -> Iterator[tuple[Any, str, str]]:
    return _cells(*_rows(origin, attributes))


def _read(given: Any) -> tuple[Sequence[str], Sequence[Sequence[Any]]]:
    from sqlsim.reading.attributes import described

    with closing(DuckDB.private()) as scratch, scratch.driver() as connection:
        return described(given, connection)


def _rows(origin: Dataset, attributes: Attributes) -> tuple[Sequence[str], Sequence[Sequence[Any]]]:
    if attributes.file:
        return _read(attributes.file)
    if not attributes.query:
        return KEPT, attributes.cells
    query = single_select(attributes.query)
    return [*origin.db.columns(query)], origin.db.rows(f"SELECT * FROM {query} AS described")


def _cells(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[tuple[Any, str, str]]:
    if list(names) == KEPT:
        yield from map(tuple, rows)
        return
    if len(names) < 2:
        raise Error(Option("attributes"), " needs the items' ids, and then what describes them.")
    fields = [name.casefold().rstrip("0123456789_ ") for name in names[1:]]  # tag1 and tag2 are one
    for id, *values in rows:
        for field, value in zip(fields, values, strict=False):
            if (text := _text(value)) and as_text(id):
                yield int(id) if isinstance(id, float) and id.is_integer() else id, field, text


def _refuse_ids_among(cells: Iterator[tuple[Any, str, str]], had: set[Any]) -> None:
    """As in products (id, sku, name), whose row numbers would be recommended as new items."""
    found = Counter(field for field, _ in {(field, it) for _, field, it in cells if it in had})
    for field, count in found.most_common(1):
        if count > max(2, len(had) / 2):
            raise Error(
                "The first column of ",
                Option("attributes"),
                f" must hold the items' ids, and they are in {field!r}. Put that column first.",
            )


def _text(value: Any) -> str:
    """The same for a value, whichever driver or file it came from."""
    if isinstance(value, bytes | memoryview):
        return ""
    if is_collection(value):
        return " ".join(map(_text, value.values() if isinstance(value, Mapping) else value))
    return as_text(float(value) if isinstance(value, Decimal) else value)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def _item_ids(origin: Dataset) -> Ids:
    """A column of SQLite's may have no type. Then its first value tells."""
    ids = origin.schema.item
    if ids.kind != "other":
        return ids
    first = next(iter(_first_items(origin, 1)), None)
    return replace(ids, kind={int: "integer", str: "text"}.get(type(first), ids.kind))


def _first_items(origin: Dataset, count: int) -> list[Any]:
    item, relation = origin.schema.item.sql(origin.db.dialect), origin.schema.relation
    return [
        id for (id,) in origin.db.rows(f"SELECT {item} FROM {relation} AS source LIMIT {count}")
    ]
