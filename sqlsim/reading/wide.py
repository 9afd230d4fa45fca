"""Melt a matrix, as textbooks and spreadsheets have them, into one rating a row."""

from collections.abc import Callable, Iterator
from itertools import islice

from sqlsim.errors import Error
from sqlsim.reading.grid import Grid, Row, extent, filled
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.reading.options import AXES, Options
from sqlsim.reading.roles import position_of
from sqlsim.reading.table import (
    SAMPLE_ROWS,
    UNTYPED,
    Cells,
    Table,
    Workspace,
    is_number,
    is_star_rating,
)

GAPS = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "na", "n/a", "nan", "#n/a", "null"}
SUMMARIES = {"total", "totals", "grandtotal", "sum", "average", "avg", "mean"}


def evident_rows(table: Table, options: Options) -> str | None:
    """What the rows are, if the table can be nothing but a matrix of ratings."""
    if not table.header or len(table.header) < 4 or options.user or options.item:
        return None
    roles = guess_columns(table.header)
    if roles.keys() not in ({"user"}, {"item"}):
        return None
    ((role, name),) = roles.items()
    ids = table.sampled(at := table.header.index(name))
    cells = [cell for row in table.sample for cell in (*row[:at], *row[at + 1 :])]
    cells = [cell for cell in cells if cell.casefold() not in {*GAPS, str(options.missing)}]
    numbers = list(filter(is_number, cells))
    is_ratings = len(numbers) > 0.75 * len(cells) and all(map(is_star_rating, numbers))
    return f"{role}s" if is_ratings and len(set(ids)) == len(ids) else None


def melted_grid(grid: Grid, rows_are: str, workspace: Workspace) -> Table:
    head = grid.without_titles()
    width = max(extent(cells) for _, cells in head)
    line, header = next(row for row in head if filled(row[1]) > 2 or width < 4 or row is head[-1])
    if grid.options.header is False:  # a bare matrix: ids are positions from 0
        above, names = head[0][0] - 1, ["", *map(str, range(width))]

        def numbered() -> Iterator[Row]:
            for number, (line, cells) in enumerate(grid.body(above, names[1:])):
                yield line, [str(number), *cells]

        return _melted(grid.name, grid.unit, names, numbered, UNTYPED, rows_are, workspace)
    below = [cells for number, cells in head if number > line]
    if header[0] and below and all(len(cells) == len(header) + 1 for cells in below):
        if any(cells[-1] for cells in below) and not guess_columns(header[:1]):
            header = ["", *header]  # as R and aligned text leave out the corner
    elif is_number(header[0]) and grid.options.header is None:
        raise Error(
            f"{grid.name} starts with a number, where a matrix has its column names. Pass"
            " header=False to number the rows and columns, or header=True."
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

    return _melted(grid.name, grid.unit, header[margin:], rows, UNTYPED, rows_are, workspace)


def melted_table(table: Table, rows_are: str, workspace: Workspace) -> Table:
    if table.header is None:
        raise Error(f"A matrix needs column names, and {table.name} has none. Pass a data frame.")
    query = f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {table.scan}"

    def rows() -> Iterator[Row]:
        return enumerate(workspace.connection.execute(query).fetchall(), 1)

    id_type = table.types[_id_column(table.name, table.header, rows_are, workspace.options)]
    id_type = id_type if id_type in ("VARCHAR", "UUID") else UNTYPED
    return _melted(table.name, "row", table.header, rows, id_type, rows_are, workspace)


def _melted(
    name: str,
    unit: str,
    header: Cells,
    rows: Callable[[], Iterator[Row]],
    id_type: str,
    rows_are: str,
    workspace: Workspace,
) -> Table:
    down, across = AXES[rows_are]
    at = _id_column(name, header, rows_are, workspace.options)
    marker = str(workspace.options.missing).casefold()

    def ratings() -> Iterator[tuple[int, Cells]]:
        key = ""
        for line, cells in rows():
            key = cells[at] if at < len(cells) else ""
            for position, (column, cell) in enumerate(zip(header, cells, strict=False)):
                if (
                    cell
                    and position != at
                    and (text := cell.casefold()) not in GAPS
                    and text != marker
                ):
                    yield line, (key, column, cell)
        for label in (key, header[extent(header) - 1]):
            if simplified(label) in SUMMARIES:
                raise Error(f"{label!r} in {name} looks like a summary. Remove or rename it.")

    def place(index: int) -> str:
        line, (_, column, _) = next(islice(ratings(), index, None))
        return f"{unit} {line}, column {column!r}"

    return Table(
        name,
        workspace.spool((cells for _, cells in ratings()), 3),
        [down, across, "rating"],
        [id_type, UNTYPED, UNTYPED],
        [cells for _, cells in islice(ratings(), SAMPLE_ROWS)],
        place,
        columns={down: "rows", across: "columns", "rating": "cells"},
    )


def _id_column(name: str, header: Cells, rows_are: str, options: Options) -> int:
    """The column that says whose row it is: the first, unless another is named as such."""
    down, across = AXES[rows_are]
    roles = guess_columns(header)
    if roles.keys() >= {across, "rating"}:
        raise Error(f"{name} has one rating a row, so it is not a matrix. Leave out wide=.")
    if (choice := getattr(options, down)) is not None:
        return position_of(choice, name, header, len(header))
    if roles.get(across) == header[0] and down not in roles:
        raise Error(f'The rows of {name} are headed {header[0]!r}. Pass wide="{across}s".')
    is_last = roles.get(down) == header[-1] and header[0] and not guess_columns(header[:1])
    return len(header) - 1 if is_last else 0
