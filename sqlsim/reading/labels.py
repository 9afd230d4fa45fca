"""Titles for ids."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlsim.errors import Error
from sqlsim.reading.cells import as_text
from sqlsim.reading.grid import Grid
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.reading.sources import open_source
from sqlsim.reading.table import Cells, Workspace, is_number, tidy_id

TITLE_ENDINGS = ("title", "name", "label", "description")


def labels_of(source: Any, workspace: Workspace) -> dict[str, str]:
    if isinstance(source, Mapping) or (hasattr(source, "items") and source.ndim == 1):
        return _by_id((as_text(key), as_text(title)) for key, title in source.items())
    opened = open_source(source, workspace)
    if isinstance(opened, Grid):
        return _by_id(_grid_pairs(opened))
    if len(opened.types) < 2:
        raise Error(f"{opened.name} has one column. Labels need an id and a title.")
    key, title = _positions(opened.header or ())
    text = f"c{key}::VARCHAR"
    if opened.types[key] == "DOUBLE":
        text = rf"regexp_replace({text}, '\.0$', '')"
    query = f"SELECT {text}, c{title}::VARCHAR FROM {opened.scan}"
    return _by_id(workspace.connection.execute(query).fetchall())


def _grid_pairs(grid: Grid) -> Iterable[tuple[str, str]]:
    (line, first), *_ = grid.without_titles()
    is_named = any(simplified(cell) in ("id", *TITLE_ENDINGS) for cell in first)
    has_header = not is_number(first[0]) and (is_named or bool(guess_columns(first)))
    has_header = has_header if grid.options.header is None else grid.options.header
    key, title = _positions(first if has_header else ())
    for _, cells in grid.filled_rows(line if has_header else line - 1):
        if len(cells) > max(key, title):
            yield tidy_id(cells[key]), cells[title]


def _positions(header: Cells) -> tuple[int, int]:
    """The id and title columns: by name, or else the first two."""
    names = [simplified(name) for name in header]
    titles = [
        n for ending in TITLE_ENDINGS for n, name in enumerate(names) if name.endswith(ending)
    ]
    others = [name for n, name in enumerate(names) if n not in titles]
    guesses = guess_columns(others)
    id_name = guesses.get("item") or ("id" if "id" in names else guesses.get("user"))
    key = names.index(id_name or others[0]) if others else 0
    return key, next((n for n in titles if n != key), int(key == 0))


def _by_id(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The first title of each id."""
    return {key: title for key, title in reversed(list(pairs)) if key and title}
