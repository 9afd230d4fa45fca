"""Titles for ids."""

from collections.abc import Iterable, Mapping
from typing import Any

from duckdb import DuckDBPyConnection

from sqlsim.errors import Error
from sqlsim.reading.cells import Cells, as_text, is_number, tidy_id
from sqlsim.reading.grid import Grid
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.reading.options import Options
from sqlsim.reading.sources import open_source
from sqlsim.reading.table import Table, Workspace

Titles = tuple[dict[str, str], str]  # by id, and the axis of those ids
TITLE_ENDINGS = ("title", "name", "label", "description")


def titles_of(source: Any, connection: DuckDBPyConnection, options: Options) -> Titles:
    if isinstance(source, Mapping) or (hasattr(source, "items") and source.ndim == 1):
        return _by_id(((as_text(key), as_text(title)) for key, title in source.items()), ())
    with Workspace(connection, options) as workspace:
        opened = open_source(source, workspace)
        return _of_grid(opened) if isinstance(opened, Grid) else _of_table(opened, workspace)


def _of_table(table: Table, workspace: Workspace) -> Titles:
    if table.width < 2:
        raise Error(f"{table.name} has one column. It needs one of ids and one of titles.")
    key, title = _positions(table.header)
    text = f"c{key}::VARCHAR"
    if table.types[key] == "DOUBLE":
        text = rf"regexp_replace({text}, '\.0$', '')"
    pairs = workspace.fetch(f"SELECT {text}, c{title}::VARCHAR FROM {table.scan}")
    return _by_id(pairs, table.header)


def _of_grid(grid: Grid) -> Titles:
    (line, first), *_ = grid.without_titles()
    is_named = any(simplified(cell) in ("id", *TITLE_ENDINGS) for cell in first)
    has_header = not is_number(first[0]) and (is_named or bool(guess_columns(first)))
    has_header = has_header if grid.options.header is None else grid.options.header
    key, title = _positions(header := first if has_header else ())
    rows = grid.filled_rows(line if has_header else line - 1)
    pairs = ((tidy_id(row[key]), row[title]) for _, row in rows if len(row) > max(key, title))
    return _by_id(pairs, header)


def _positions(header: Cells) -> tuple[int, int]:
    """The id and title columns: by name, or else the first two."""
    names = [simplified(name) for name in header]
    titles = [n for end in TITLE_ENDINGS for n, name in enumerate(names) if name.endswith(end)]
    others = [name for n, name in enumerate(names) if n not in titles]
    guesses = guess_columns(others)
    id_name = guesses.get("item") or ("id" if "id" in names else guesses.get("user"))
    key = names.index(id_name or others[0]) if others else 0
    return key, next((n for n in titles if n != key), int(key == 0))


def _by_id(pairs: Iterable[tuple[str, str]], header: Cells) -> Titles:
    """The first title of each id. They are the items', unless that column is named for users."""
    of = "users" if header and "user" in guess_columns([header[_positions(header)[0]]]) else "items"
    return {key: title for key, title in reversed(list(pairs)) if key and title}, of
