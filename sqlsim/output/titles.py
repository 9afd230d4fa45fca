"""Titles for ids, from a table beside the ratings or from a file."""

import difflib
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

from sqlsim.engines.base import Database
from sqlsim.engines.duck import DuckDB
from sqlsim.errors import Error
from sqlsim.output.labels import Labels
from sqlsim.reading import Options, read_titles
from sqlsim.reading.headers import guess_columns
from sqlsim.source.ids import Ids
from sqlsim.source.schema import Schema

MOST_SUGGESTED = 3
WORD = re.compile(r"\w+")


class Titles:
    """From a title, in any letter case, back to its id."""

    def __init__(self, labels: Mapping[Any, str]) -> None:
        self._labels, self._ids = labels, defaultdict(list)
        for id, title in labels.items():
            self._ids[title.casefold()].append(str(id))

    def id_of(self, text: str) -> str:
        """The text itself, unless it is a title."""
        ids = [] if text in self._labels else self._ids.get(text.casefold(), [])
        if len(ids) > 1:
            raise Error(f"Several ids have the title {text!r}. Choose from: {', '.join(ids)}.")
        return ids[0] if ids else text

    def near(self, text: str) -> list[str]:
        """Titles that hold every word of a text that is no labelled id, or are spelled alike."""
        if text in self._labels or text.isdecimal():
            return []
        text = text.casefold()
        words = set(WORD.findall(text))
        near = [title for title in self._ids if words and words <= set(WORD.findall(title))]
        near = sorted(near, key=len) or difflib.get_close_matches(text, self._ids, MOST_SUGGESTED)
        return [self._labels[self._ids[title][0]] for title in near[:MOST_SUGGESTED]]


def labels(db: Database, source: Any, options: Options, schema: Schema | None) -> Labels:
    """Keyed by the ids as results give them, where the ratings' schema is known."""
    name = Path(source).stem if isinstance(source, str | PathLike) else ""
    read, of = _read(db, source, options)
    of = "users" if "user" in guess_columns([name]) else of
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
