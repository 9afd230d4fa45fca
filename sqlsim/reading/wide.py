"""Melt a matrix, as textbooks and spreadsheets have them, into one rating a row."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from sqlsim.errors import Error, Option
from sqlsim.reading import marks
from sqlsim.reading.grid import Grid
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.reading.options import AXES, Options
from sqlsim.reading.roles import position_of, skipped_columns
from sqlsim.reading.table import (
    SAMPLE_ROWS,
    UNTYPED,
    Cells,
    Row,
    Table,
    Workspace,
    extent,
    filled,
    is_number,
    is_star_rating,
    tidy_id,
)

SUMMARIES = {"total", "totals", "grandtotal", "sum", "average", "avg", "mean"}


@dataclass(frozen=True)
class Crosstab:
    name: str
    unit: str  # what a message calls a row
    header: Cells
    rows: Callable[[], Iterator[Row]]
    ids: int | None  # the column that says whose row it is. With none, rows count from 0
    id_type: str = UNTYPED


def evident_rows(table: Table, options: Options) -> str | None:
    """What the rows are, if the table can be nothing but a matrix."""
    header = table.header
    if not header or len(header) < 4 or options.column("rating") or options.query:
        return None
    roles = {role: header.index(name) for role, name in guess_columns(header).items()}
    for role in AXES["users"]:
        if (choice := options.column(role)) is not None:
            roles[role] = position_of(choice, table.name, header, len(header))
    others = {*roles.values(), *skipped_columns(options, table.name, header, len(header))}
    others |= {n for n, name in enumerate(header) if _is_summary(name)}
    roles.pop("time", None)
    if not roles and not header[0] and table.is_numeric(0):  # numbered baskets, as pandas writes
        cells = [cell for row in table.sample for cell in row[1:]]
        return "users" if marks.is_binary(cells) else None
    if roles.keys() not in ({"user"}, {"item"}):
        return None
    ((role, at),) = roles.items()
    rows = [row for row in table.sample if not any(map(_is_summary, row[at : at + 1]))]
    ignored = marks.gaps(options) | set(map(str, marks.CODES))
    cells = [marks.spelled(cell) for row in rows for n, cell in enumerate(row) if n not in others]
    cells = [cell for cell in cells if cell not in ignored]
    numbers = list(filter(is_number, cells))
    is_ratings = len(numbers) > 0.75 * len(cells) and all(map(is_star_rating, numbers))
    is_unique = len(set(ids := table.sampled(at))) == len(ids)
    return f"{role}s" if is_unique and (is_ratings or marks.is_binary(cells)) else None


def melted_grid(grid: Grid, rows_are: str, workspace: Workspace) -> Table:
    head, options = grid.without_titles(), grid.options
    width = max(extent(cells) for _, cells in head)
    if options.header is False:
        return _melted(_bare_matrix(grid, head[0][0] - 1, width, rows_are), rows_are, workspace)
    line, header = next(row for row in head if filled(row[1]) > 2 or width < 4 or row is head[-1])
    below = [cells for number, cells in head if number > line]
    if header[0] and below and all(len(cells) == len(header) + 1 for cells in below):
        if any(cells[-1] for cells in below) and not guess_columns(header[:1]):
            header = ["", *header]  # as R and aligned text leave out the corner
    elif is_number(header[0]) and options.header is None:
        raise Error(
            f"{grid.name} starts with a number, where a matrix has its column names. Pass ",
            Option("header", False),
            " to number the rows and columns, or ",
            Option("header", True),
            ".",
        )
    # A title may start further left than the table.
    margin = next(
        (n for n in range(width) if any(any(row[n : n + 1]) for row in (header, *below))), 0
    )

    def rows() -> Iterator[Row]:
        for number, cells in grid.body(line, header):
            if grid.separator == " " and len(cells) < len(header):
                raise Error(
                    f"{grid.name}, line {number}: spaces do not show which rating is missing."
                    " Write - for each missing rating."
                )
            yield number, cells[margin:]

    names, sample = header[margin:], [cells[margin:] for cells in below]
    ids = _id_column(grid.name, names, sample, rows_are, options)
    return _melted(Crosstab(grid.name, grid.unit, names, rows, ids), rows_are, workspace)


def melted_table(table: Table, rows_are: str, workspace: Workspace) -> Table:
    if table.header is None:
        raise Error(f"A matrix needs column names, and {table.name} has none. Pass a data frame.")
    rows = workspace.text_rows(table)
    ids = _id_column(table.name, table.header, list(table.sample), rows_are, workspace.options)
    id_type = table.types[ids] if ids is not None else UNTYPED
    id_type = id_type if id_type in ("VARCHAR", "UUID") else UNTYPED
    matrix = Crosstab(table.name, "row", table.header, lambda: iter(rows), ids, id_type)
    return _melted(matrix, rows_are, workspace)


def _bare_matrix(grid: Grid, above: int, width: int, rows_are: str) -> Crosstab:
    """With no header, the columns that hold ratings count from 0."""
    choice = grid.options.column(AXES[rows_are][0])
    ids = None if choice is None else position_of(choice, grid.name, (), width)
    others = {ids, *skipped_columns(grid.options, grid.name, (), width)}
    numbers = map(str, range(width))
    header = ["" if n in others else next(numbers) for n in range(width)]
    return Crosstab(grid.name, grid.unit, header, lambda: grid.body(above, header), ids)


def _melted(matrix: Crosstab, rows_are: str, workspace: Workspace) -> Table:
    options, (down, across) = workspace.options, AXES[rows_are]
    time = None
    if options.time:
        time = position_of(options.time, matrix.name, matrix.header, len(matrix.header))
    columns = _rated_columns(matrix, time, options)

    def rows() -> Iterator[tuple[int, str, Cells]]:
        for number, (line, cells) in enumerate(matrix.rows()):
            cells = [*cells, *[""] * (len(matrix.header) - len(cells))]
            yield line, str(number) if matrix.ids is None else cells[matrix.ids], cells

    is_one_hot = marks.is_one_hot(
        (cells[n] for *_, cells in rows() for n, name in columns.items() if name),
        matrix.name,
        options,
    )
    empty = marks.gaps(options) | (marks.CROSSES if is_one_hot else set())
    keys = [key for _, key, _ in rows()]
    if keys and _is_summary(keys[-1]):
        raise Error(f"The row {keys[-1]!r} of {matrix.name} looks like a summary. Remove it.")
    # Purchases and amounts add up, and times tell repeats apart. Ratings would be averaged.
    if not (is_one_hot or options.is_weighted or time is not None or options.rating is False):
        _refuse_repeats(keys, "rows", matrix.name)

    def ratings() -> Iterator[tuple[int, Cells]]:
        for line, key, cells in rows():
            when = () if time is None else (cells[time],)
            for n, name in columns.items():
                if (cell := cells[n]) and marks.spelled(cell) not in empty:
                    yield line, (key, name, *when) if is_one_hot else (key, name, cell, *when)

    def place(index: int) -> str:
        line, cells = next(islice(ratings(), index, None))
        return f"{matrix.unit} {line}, column {cells[1]!r}"

    roles = {down: "rows", across: "columns"} | ({} if is_one_hot else {"rating": "cells"})
    roles |= {} if time is None else {"time": matrix.header[time]}
    return Table(
        matrix.name,
        workspace.spool((cells for _, cells in ratings()), len(roles)),
        list(roles),
        [matrix.id_type, *[UNTYPED] * (len(roles) - 1)],
        [cells for _, cells in islice(ratings(), SAMPLE_ROWS)],
        place,
        columns=roles,
    )


def _rated_columns(matrix: Crosstab, time: int | None, options: Options) -> dict[int, str]:
    """The id of each column that holds ratings, by its position."""
    header = matrix.header
    others = {matrix.ids, time, *skipped_columns(options, matrix.name, header, len(header))}
    if stamp := guess_columns(header).get("time"):  # as a form adds. But Time may be a film
        at = header.index(stamp)
        cells = [cell for _, row in islice(matrix.rows(), SAMPLE_ROWS) for cell in row[at : at + 1]]
        if any(len(cell) > 5 and cell[0].isdigit() and not is_star_rating(cell) for cell in cells):
            others.add(at)
    columns = {n: name for n, name in enumerate(header) if n not in others}
    names = [name for name in columns.values() if name]
    if names and _is_summary(names[-1]):
        raise Error(
            f"The column {names[-1]!r} of {matrix.name} looks like a summary. Rename it, or pass ",
            Option("skip_columns", names[-1]),
            ".",
        )
    _refuse_repeats(names, "columns", matrix.name)
    return columns


def _id_column(
    name: str, header: Cells, sample: list[Cells], rows_are: str, options: Options
) -> int | None:
    """The first column, unless another is named as the ids or it is one of the ticked ones."""
    down, across = AXES[rows_are]
    roles = guess_columns(header)
    if roles.keys() >= {across, "rating"}:
        raise Error(
            f"{name} has one rating a row, so it is not a matrix. Leave out ", Option("wide="), "."
        )
    if (choice := options.column(down)) is not None:
        return position_of(choice, name, header, len(header))
    skipped = skipped_columns(options, name, header, len(header))
    first = next((n for n in range(len(header)) if n not in skipped), 0)
    is_ticked = marks.is_binary(cell for row in sample for cell in row[first:])
    are_numbered = [[*row[first : first + 1]] for row in sample] in ([["0"], ["1"]], [["1"]])
    if is_ticked and not are_numbered and header[first] and down not in roles:
        return None
    if roles.get(across) == header[first] and down not in roles:
        raise Error(
            f"The rows of {name} are headed {header[first]!r}. Pass ",
            Option("wide", f"{across}s"),
            ".",
        )
    if roles.get("time") == header[first]:  # a form's answers
        return header.index(roles[down]) if down in roles else min(first + 1, len(header) - 1)
    is_last = roles.get(down) == header[-1] and header[first] and not guess_columns([header[first]])
    return len(header) - 1 if is_last else first


def _refuse_repeats(ids: list[str], where: str, name: str) -> None:
    for id, count in Counter(map(tidy_id, filter(None, ids))).most_common(1):
        if count > 1:
            raise Error(f"{count} {where} of {name} are named {id!r}. Give each its own name.")


def _is_summary(label: str) -> bool:
    return simplified(label) in SUMMARIES
