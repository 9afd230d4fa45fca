"""Titles for ids, from a table beside the ratings or from a file."""

import difflib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error, Option, UnknownId
from sqlsim.output.labels import Labels
from sqlsim.reading import Options, read_titles
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.source.checks import require_ids
from sqlsim.source.dataset import Dataset
from sqlsim.source.filters import SURELY_A_QUERY
from sqlsim.source.ids import Ids
from sqlsim.source.schema import Schema
from sqlsim.source.source import Attributes

MOST_SUGGESTED = 3
MOST_CHECKED = 20  # ids that were typed, where more come from a file
WORD = re.compile(r"\w+")


class Titles:
    """From a title, in any letter case, back to its id."""

    def __init__(self, labels: Mapping[Any, str]) -> None:
        self._labels, self._ids = labels, defaultdict(list)
        for id, title in labels.items():
            self._ids[title.casefold()].append(id)

    def ids_of(self, given: Sequence[Any], data: Dataset, axis: str) -> list[Any]:
        """Each title as its id. Anything else stays, unless it can only be a mistyped title."""
        suggests = len(given) <= MOST_CHECKED
        return [self._id(it, data, axis, suggests) if isinstance(it, str) else it for it in given]

    def _id(self, text: str, data: Dataset, axis: str, suggests: bool) -> Any:
        def is_id() -> bool:
            return text in self._labels or is_known(data, axis, text)

        if not (ids := self._ids.get(text.casefold())):
            if self._labels and text.startswith("id:") and not is_id():
                return text.removeprefix("id:")
            if suggests and (near := self.near(text)) and not is_id():
                choices = " or ".join(map(repr, near))
                raise UnknownId(f"There is no id or title {text!r}. Did you mean {choices}?")
            return text
        meant = dict.fromkeys([*map(str, ids), *[text] * is_id()])
        if len(meant) > 1:
            how = "Several ids have the title" if len(ids) > 1 else "An id is also another's title:"
            raise Error(f"{how} {text!r}. Choose from: {', '.join(f'id:{id}' for id in meant)}.")
        return ids[0]

    def near(self, text: str) -> list[str]:
        """Titles that hold every word of a text that is no labelled id, or are spelled alike."""
        if text in self._labels or text.isdecimal() or SURELY_A_QUERY.match(text):
            return []
        text = text.casefold()
        words = set(WORD.findall(text))
        near = [title for title in self._ids if words and words <= set(WORD.findall(title))]
        near = sorted(near, key=len) or difflib.get_close_matches(text, self._ids, MOST_SUGGESTED)
        return [self._labels[self._ids[title][0]] for title in near[:MOST_SUGGESTED]]


def is_known(data: Dataset, axis: str, text: str) -> bool:
    with suppress(UnknownId):
        require_ids(data, axis, [text])
        return True
    return False


def attribute_titles(data: Dataset, attributes: Attributes | None) -> Labels:
    """From the attribute that is named as a title would be. There may be none."""
    if not attributes:
        return Labels({}, "items")
    from sqlsim.source.words import cells_of

    fields: dict[str, dict[Any, str]] = defaultdict(dict)
    for id, field, text in cells_of(data, attributes):
        fields[simplified(field)].setdefault(id, text)
    named = [
        field
        for end in ("title", "name", "label", "description")
        for field in fields
        if field == end or (field.endswith(end) and "item" in guess_columns([field]))
    ]
    return _keyed(fields[named[0]] if named else {}, "items", data.schema)


def labels(db: Database, source: Any, options: Options, schema: Schema | None) -> Labels:
    name = Path(source).stem if isinstance(source, str | PathLike) else ""
    read, of = _read(db, source, options)
    return _keyed(read, "users" if "user" in guess_columns([name]) else of, schema)


def titles_of(
    data: Dataset, attributes: Attributes | None, source: Any, options: Options
) -> Labels:
    """From the source or, with none, from the attributes."""
    if isinstance(source, Labels):
        return source
    if source is not None:
        return labels(data.db, source, options, data.schema)
    if found := attribute_titles(data, attributes):
        return found
    raise Error(
        "Name a file, table or data frame of titles, or give ",
        Option("attributes"),
        " with a column called title, name or description.",
    )


def _keyed(read: Mapping[Any, str], of: str, schema: Schema | None) -> Labels:
    """By the ids as results give them, where the ratings' schema is known."""
    ids = schema.ids(of) if schema else Ids("")
    held = ((ids.inward(text), text, title) for text, title in read.items())
    return Labels({text if id is None else ids.outward(id): title for id, text, title in held}, of)


def _read(db: Database, source: Any, options: Options) -> tuple[dict[str, str], str]:
    if isinstance(source, str) and (table := _table_named(db, source)):
        columns = list(db.columns(table))
        source = [dict(zip(columns, row, strict=True)) for row in db.rows(f"SELECT * FROM {table}")]
    with closing(DuckDB.private()) as scratch, scratch.driver() as connection:
        return read_titles(source, connection, options)


def _table_named(db: Database, name: str) -> str | None:
    if name == "-" or Path(name).expanduser().is_file():
        return None
    try:
        return db.qualified(db.table(name))
    except Error:
        if name.isidentifier():
            raise
        return None  # it was meant as a path, so let the reader say that the file is missing
