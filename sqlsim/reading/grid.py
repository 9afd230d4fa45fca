"""Find the table in a text file or a sheet: below any title, and between comments."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from sqlsim.errors import Error, Option
from sqlsim.lazy import cached_property
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.reading.layouts import has_a_time, refuse_baskets
from sqlsim.reading.options import Options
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
    literal,
)

CORNERS = {"", "id", "name"}  # above the ids of a matrix whose other ids may be numbers
BLOCK_HEADING = re.compile(r"\d+:")  # as in the Netflix Prize's files


@dataclass
class Grid:
    """Rows of text, before anything is known of their meaning."""

    name: str
    rows: Callable[[], Iterator[Row]]
    options: Options
    unit: str = "line"
    separator: str | None = None
    # DuckDB's reader, by width: on the file below a line, and on a copy without needless lines.
    scan: Callable[[int, int], str | None] = lambda width, above: None
    swept: Callable[[int, int, Cells | None], str | None] = lambda width, above, header: None

    @cached_property
    def head(self) -> list[Row]:
        return list(islice(self.filled_rows(self.options.skip or 0), SAMPLE_ROWS))

    def filled_rows(self, after: int) -> Iterator[Row]:
        return (row for row in self.rows() if row[0] > after and any(row[1]))

    def is_comment(self, cells: Cells) -> bool:
        """Whether a row can only be a comment: "#1001,milk" may be an order."""
        if not cells[0].startswith(("#", "```")) or self.options.comments is False:
            return False
        return bool(self.options.comments) or cells[0][1:2] in "# `" or filled(cells) < 2

    def body(self, after: int, header: Cells | None) -> Iterator[Row]:
        """The rows below a line, without comments and repeats of the header."""
        hashed_ids = None
        for line, cells in self.filled_rows(after):
            if cells == header or self.is_comment(cells):
                continue
            is_hashed = cells[0].startswith("#")
            hashed_ids = is_hashed if hashed_ids is None else hashed_ids
            if is_hashed != hashed_ids and self.options.comments is None:
                raise Error(
                    f"Only some rows of {self.name} start with #: see {self.unit} {line}. Pass ",
                    Option("comments", True),
                    " to skip them, or ",
                    Option("comments", False),
                    " if they are ids.",
                )
            if header and len(cells) > len(header) and any(cells[len(header) :]):
                raise Error(
                    f"{self.name}, {self.unit} {line}: {extent(cells)} values under"
                    f" {len(header)} column names. Put quotes around a value that holds the"
                    " separator, or pass ",
                    Option("separator="),
                    " or ",
                    Option("skip="),
                    ". For one basket on each line, pass ",
                    Option("baskets", True),
                    ".",
                )
            yield line, cells

    def without_titles(self) -> list[Row]:
        """The head from the first row that may belong to a table."""
        rows = [row for row in self.head if not self.is_comment(row[1])]
        if not rows:
            raise self.empty()
        for line, cells in rows:
            if filled(cells) == 1 and BLOCK_HEADING.fullmatch(cells[0]):
                raise Error(
                    f"{self.name} is in blocks, each headed by an id such as {cells[0]!r} on"
                    f" {self.unit} {line}. Write that id on each row of its block."
                )
        for index, (_, cells) in enumerate(rows):
            is_label = filled(cells) == 1 and not any(map(is_number, cells))
            if not is_label and not cells[0].endswith(":") and cells[0] != "sep=":
                return rows[index:]
        raise self.one_column()

    def empty(self) -> Error:
        return Error(f"{self.name} is empty. Check that it was saved in full.")

    def one_column(self) -> Error:
        return Error(
            f"{self.name} has one column, but a rating needs a user and an item. Pass ",
            Option("separator="),
            " if it has more.",
        )

    def named_header(self) -> Row | None:
        """The first row that names the user and item columns, if no data comes before it."""
        given = [name for name in (self.options.user, self.options.item) if isinstance(name, str)]
        wanted = {simplified(name) for name in given if not name.isdigit()}
        data_widths = set()
        for line, cells in self.head:
            names = [cells[0].lstrip("# ") or cells[0], *cells[1:]]
            if cells[0] == "#" and self.separator == " ":
                del names[0]
            known = wanted & set(map(simplified, names))
            guessed = [role for role in guess_columns(names) if role in ("user", "item")]
            unnamed = [role for role in guessed if getattr(self.options, role) is None]
            if len(guessed) == 2 or len(known) + len(unnamed) == 2:
                is_prose = self.is_comment(cells) and len(names) != len(self.without_titles()[0][1])
                if not is_prose:
                    return None if extent(names) in data_widths else (line, names)
            if any(map(is_number, cells)) and not self.is_comment(cells):
                data_widths.add(extent(cells))
        return None


def long_table(grid: Grid, workspace: Workspace) -> Table:
    """The table of a grid that has one rating a row."""
    above, header = _header(grid)
    first_rows = [cells for _, cells in islice(grid.body(above, header), SAMPLE_ROWS)]
    if not first_rows:
        raise Error(f"{grid.name} has column names but no rows. Check that it was saved in full.")
    width = len(header) if header else max(map(extent, first_rows))
    if width < 2:
        raise grid.one_column()

    def fitting_rows() -> Iterator[Cells]:
        for line, cells in grid.body(above, header):
            if len(cells) > width and any(cells[width:]) and not (width > 3 and has_a_time(cells)):
                raise Error(
                    f"{grid.name}, {grid.unit} {line}: {extent(cells)} values, where the first rows"
                    f" have {width}. Give every row the same columns, or pass ",
                    Option("baskets", True),
                    " if each is a basket.",
                )
            yield cells[:width]

    def place_among(rows: Callable[[], Iterator[Row]]) -> Callable[[int], str]:
        return lambda index: f"{grid.unit} {next(islice(rows(), index, None))[0]}"

    place = place_among(lambda: grid.body(above, header))
    table = Table(grid.name, "", header, [UNTYPED] * width, first_rows, place, grid.separator)
    irregular = _irregular(grid.options, header, first_rows[0])

    def spooled() -> Table:
        return replace(table, scan=workspace.spool(fitting_rows(), width))

    def swept() -> Table:
        scan = grid.swept(width, above, header)
        return replace(table, scan=scan, irregular=irregular, tidied=spooled) if scan else spooled()

    # DuckDB reads a regular file by itself, until it meets a row that `body` would not pass on.
    if not (scan := grid.scan(width, above)):
        return swept()
    place = place_among(lambda: (row for row in grid.rows() if row[0] > above))
    return replace(table, scan=scan, place=place, irregular=irregular, tidied=swept)


def _irregular(options: Options, header: Cells | None, first: Cells) -> str:
    """SQL for a comment or a repeat of the header, which only `Grid.body` can judge."""
    if options.comments is False:
        comment = "false"
    elif first[0].startswith("#"):  # as a shop numbers its orders
        comment = "NOT regexp_matches(c0, '^#[^# ]') OR c1 IS NULL"
    else:
        comment = "c0 LIKE '#%' OR c0 LIKE '```%'"
    return comment + (f" OR c0 = {literal(header[0])}" if header else "")


def _header(grid: Grid) -> tuple[int, Cells | None]:
    """The number of lines above the first rating, and the column names if there are any."""
    if grid.options.header is not False and (named := grid.named_header()):
        return named
    (line, first), *rest = grid.without_titles()
    has_header, below = grid.options.header, [cells for _, cells in rest]
    if has_header is None:
        has_header = _looks_like_header(first, below)
    if not has_header:
        refuse_baskets(grid.name, [first, *below], grid.options)
    if has_header is None and grid.options.query:  # which names the columns that it wants
        has_header = any(name.lower() in grid.options.query.lower() for name in first if name)
    if has_header is None:
        raise Error(
            f"{grid.name} starts with {', '.join(first)}, which may be column names or data. Pass ",
            Option("header", False),
            ", or name the columns with ",
            Option("user="),
            " and ",
            Option("item="),
            ". For one basket on each line, pass ",
            Option("baskets", True),
            ".",
        )
    return (line, first) if has_header else (line - 1, None)


def _looks_like_header(first: Cells, rest: Sequence[Cells]) -> bool | None:
    """None when nothing tells."""
    if any(map(is_number, first)):
        return _heads_a_matrix(first, rest)
    if guess_columns(first) or any(is_number(cell) for cells in rest for cell in cells):
        return True
    if not rest or any(a == b for cells in rest for a, b in zip(first[:2], cells, strict=False)):
        return False  # a column's name does not turn up among its values
    return None


def _heads_a_matrix(first: Cells, rest: Sequence[Cells]) -> bool:
    """Whether a row with numbers holds the ids of columns, as in "user/item,101,102"."""
    if simplified(first[0]) in CORNERS or guess_columns(re.split(r"[/\\]", first[0])):
        return True
    below = [cell for cells in rest for cell in cells[1:] if is_number(cell)]
    stands_out = not any(map(is_star_rating, first[1:])) and all(map(is_star_rating, below))
    return not is_number(first[0]) and filled(first) > 2 and len(below) > 1 and stands_out
