"""Melt a matrix, as textbooks and spreadsheets have them, into one rating a row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from sqlsim.errors import Error, Option
from sqlsim.reading.cells import CODES, UNTYPED, Cells, extent, filled, is_number, is_stars, tidy_id
from sqlsim.reading.grid import Grid
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.reading.options import AXES, Options, refusal
from sqlsim.reading.table import Row, Table, Workspace, first_rows

SUMMARIES = {"total", "totals", "grandtotal", "sum", "average", "avg", "mean"}
GAPS = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "na", "n/a", "nan", "#n/a", "null"}
CROSSES = {"0", "false", "f", "no", "n"}
TICKS = {"1", "true", "t", "yes", "y", "x", "\N{CHECK MARK}", "\N{HEAVY CHECK MARK}"}
ZERO_OR_ONE = re.compile(r"([01])([.,]0+)?(e\+0+)?")


def evident_rows(table: Table, options: Options) -> str | None:
    """What the rows are, if the table can be nothing but a matrix."""
    header = table.header
    if len(header) < 4 or options.column("rating") or options.query:
        return None
    roles = {role: header.index(name) for role, name in guess_columns(header).items()}
    for role in AXES["users"]:
        if (choice := options.column(role)) is not None:
            roles[role] = table.position(choice)
    others = {*roles.values(), *table.skipped(options)}
    others |= {n for n, name in enumerate(header) if _is_summary(name)}
    roles.pop("time", None)
    if not roles and not header[0] and table.is_numeric(0):  # numbered baskets, as pandas writes
        return "users" if _is_binary(cell for row in table.sample for cell in row[1:]) else None
    if roles.keys() not in ({"user"}, {"item"}):
        return None
    ((role, at),) = roles.items()
    rows = [row for row in table.sample if not any(map(_is_summary, row[at : at + 1]))]
    ignored = _gaps(options) | set(map(str, CODES))
    cells = [_spelled(cell) for row in rows for n, cell in enumerate(row) if n not in others]
    cells = [cell for cell in cells if cell not in ignored]
    numbers = list(filter(is_number, cells))
    is_ratings = len(numbers) > 0.75 * len(cells) and all(map(is_stars, numbers))
    is_unique = len(set(ids := table.sampled(at))) == len(ids)
    return f"{role}s" if is_unique and (is_ratings or _is_binary(cells)) else None


def from_grid(grid: Grid, rows_are: str, workspace: Workspace) -> Table:
    head, options = grid.without_titles(), grid.options
    width = max(extent(cells) for _, cells in head)
    if options.header is False:  # the columns that hold ratings count from 0
        bare, choice = grid.table(head[0][0] - 1), options.column(AXES[rows_are][0])
        ids = None if choice is None else bare.position(choice)
        others, numbers = {ids, *bare.skipped(options)}, map(str, range(width))
        names = ["" if n in others else next(numbers) for n in range(width)]
        return _melted(grid.table(head[0][0] - 1, names), ids, rows_are, workspace)
    line, header = next(row for row in head if filled(row[1]) > 2 or width < 4 or row is head[-1])
    below = [cells for number, cells in head if number > line]
    if header[0] and below and all(len(cells) == len(header) + 1 for cells in below):
        if any(cells[-1] for cells in below) and not guess_columns(header[:1]):
            header = ["", *header]  # as R and aligned text leave out the corner
    elif is_number(header[0]) and options.header is None:
        cause = f"{grid.name} starts with a number, where a matrix has its column names."
        raise refusal(cause, "Pass `header=False` to number rows and columns, or `header=True`.")
    return from_table(_without_margin(grid.table(line, header)), rows_are, workspace)


def _without_margin(table: Table) -> Table:
    """A title may start further left than the table."""
    left = next(n for n, name in enumerate(table.header) if name or table.sampled(n))

    def rows() -> Iterator[Row]:
        return ((line, cells[left:]) for line, cells in table.rows())

    header, types = table.header[left:], table.types[left:]
    return replace(table, header=header, types=types, sample=first_rows(rows), rows=rows)


def from_table(table: Table, rows_are: str, workspace: Workspace) -> Table:
    if not table.header:
        raise Error(f"A matrix needs column names, and {table.name} has none. Pass a data frame.")
    return _melted(table, _id_column(table, rows_are, workspace.options), rows_are, workspace)


def _melted(table: Table, ids: int | None, rows_are: str, workspace: Workspace) -> Table:
    """With no column of `ids`, the rows count from 0."""
    options, (down, across) = workspace.options, AXES[rows_are]
    time = table.position(options.time) if options.time else None
    columns = _rated_columns(table, {ids, time, *table.skipped(options)})

    def rows() -> Iterator[tuple[int, str, Cells]]:
        for number, (line, cells) in enumerate(table.rows()):
            if table.separator == " " and len(cells) < table.width:
                cause = f"{table.name}, line {line}: spaces do not show which rating is missing."
                raise Error(f"{cause} Write - for each missing rating.")
            cells = [*cells, *[""] * (table.width - len(cells))]
            yield line, str(number) if ids is None else cells[ids], cells

    values = (cells[n] for *_, cells in rows() for n, name in columns.items() if name)
    is_ticks = is_one_hot(values, table.name, options)
    empty = _gaps(options) | (CROSSES if is_ticks else set())
    keys = [key for _, key, _ in rows()]
    if keys and _is_summary(keys[-1]):
        raise Error(f"The row {keys[-1]!r} of {table.name} looks like a summary. Remove it.")
    # Purchases and amounts add up, and times tell repeats apart. Ratings would be averaged.
    if not (is_ticks or options.is_weighted or time is not None or options.rating is False):
        _refuse_repeats(keys, "rows", table.name)

    def ratings() -> Iterator[Row]:
        for line, key, cells in rows():
            when = () if time is None else (cells[time],)
            for n, name in columns.items():
                if (cell := cells[n]) and _spelled(cell) not in empty:
                    yield line, (key, name, *when) if is_ticks else (key, name, cell, *when)

    roles = {down: "rows", across: "columns"} | ({} if is_ticks else {"rating": "cells"})
    roles |= {} if time is None else {"time": table.header[time]}
    id_type = UNTYPED if ids is None else table.types[ids]
    id_type = id_type if id_type in ("VARCHAR", "UUID") else UNTYPED
    return workspace.reshaped(table, roles, ratings, id_type)


def _rated_columns(table: Table, others: set[int | None]) -> dict[int, str]:
    """The id of each column that holds ratings, by its position."""
    if stamp := guess_columns(table.header).get("time"):  # as a form adds. But Time may be a film
        cells = table.sampled(at := table.header.index(stamp))
        if any(len(cell) > 5 and cell[0].isdigit() and not is_stars(cell) for cell in cells):
            others = others | {at}
    columns = {n: name for n, name in enumerate(table.header) if n not in others}
    names = [name for name in columns.values() if name]
    if names and _is_summary(names[-1]):
        cause = f"The column {names[-1]!r} of {table.name} looks like a summary."
        raise Error(cause, " Rename it, or pass ", Option("skip_columns", names[-1]), ".")
    _refuse_repeats(names, "columns", table.name)
    return columns


def _id_column(table: Table, rows_are: str, options: Options) -> int | None:
    """The first column, unless another is named as the ids or it is one of the ticked ones."""
    (down, across), header = AXES[rows_are], table.header
    roles = guess_columns(header)
    if roles.keys() >= {across, "rating"}:
        cause = f"{table.name} has one rating a row, so it is not a matrix."
        raise refusal(cause, "Leave out `wide=`.")
    if (choice := options.column(down)) is not None:
        return table.position(choice)
    first = min(set(range(table.width)) - table.skipped(options), default=0)
    is_ticked = _is_binary(cell for row in table.sample for cell in row[first:])
    are_numbered = [[*row[first : first + 1]] for row in table.sample] in ([["0"], ["1"]], [["1"]])
    if is_ticked and not are_numbered and header[first] and down not in roles:
        return None
    if roles.get(across) == header[first] and down not in roles:
        cause = f"The rows of {table.name} are headed {header[first]!r}."
        raise refusal(cause, f"Pass `wide='{across}s'`.")
    if roles.get("time") == header[first]:  # a form's answers
        return header.index(roles[down]) if down in roles else min(first + 1, len(header) - 1)
    is_last = roles.get(down) == header[-1] and header[first] and not guess_columns([header[first]])
    return len(header) - 1 if is_last else first


def is_one_hot(cells: Iterable[str], name: str, options: Options) -> bool:
    """Whether a matrix only ticks who has what, so that it has no ratings."""
    empty, seen = _gaps(options), set()
    marks = empty | TICKS | CROSSES
    for cell in map(_spelled, cells):
        if cell not in marks:
            return False
        seen.add(cell)
    if options.is_weighted or seen <= empty or "" in options.markers:
        return False
    if options.rating is False or not ("0" in seen - empty and seen & empty):
        return True
    if options.missing is None:
        remedy = "Pass `missing=0` if 0 means not bought, or `missing=''` if it is a rating."
        raise refusal(f"{name} has ones, zeros and gaps.", remedy)
    return False


def are_ticks(rows: Sequence[Cells]) -> bool:
    """Whether what were called baskets have a column for each item, below its name."""
    cells = {_spelled(cell) for row in rows for cell in row[1:]}
    has_twins = any(len({*row} - {""}) < filled(row) for row in rows)  # which no basket has
    are_words = has_twins and cells <= TICKS | CROSSES | GAPS
    return any(len(row) > 2 for row in rows) and (_is_binary(cells) or are_words)


@lru_cache(1024)
def _spelled(cell: str) -> str:
    """A cell as the sets of gaps, ticks and crosses have it."""
    number = ZERO_OR_ONE.fullmatch(cell := cell.casefold())
    return number[1] if number else cell


def _gaps(options: Options) -> set[str]:
    """The cells that hold nothing. No plays is no pair."""
    return GAPS | set(map(_spelled, options.markers)) | ({"0"} if options.is_weighted else set())


def _is_binary(cells: Iterable[str]) -> bool:
    values = {_spelled(cell) for cell in cells if cell}
    return bool(values) and values <= {"0", "1", "true", "false"}


def _refuse_repeats(ids: list[str], where: str, name: str) -> None:
    for id, count in Counter(map(tidy_id, filter(None, ids))).most_common(1):
        if count > 1:
            raise Error(f"{count} {where} of {name} are named {id!r}. Give each its own name.")


def _is_summary(name: str) -> bool:
    return simplified(name) in SUMMARIES
