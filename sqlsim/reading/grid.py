"""Find the table in a text file or a sheet: below any title, and between comments."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from sqlsim.errors import Error
from sqlsim.reading.cells import UNTYPED, Cells, extent, filled, is_number, is_stars
from sqlsim.reading.headers import guess_columns, simplified
from sqlsim.reading.options import refusal
from sqlsim.reading.roles import BASKETS_HINT, has_a_time, refuse_baskets
from sqlsim.reading.table import SAMPLE_ROWS, Row, Rows, Table, Workspace, first_rows

CORNERS = {"", "id", "name"}  # above the ids of a matrix whose other ids may be numbers
BLOCK_HEADING = re.compile(r"\d+:")  # as in the Netflix Prize's files


class Grid:
    """Rows of text, before anything is known of their meaning."""

    unit = "row"
    separator: str | None = None

    def __init__(self, name: str, rows: Rows, workspace: Workspace) -> None:
        self.name, self.rows = name, rows
        self.workspace, self.options = workspace, workspace.options
        self.top = list(islice(self.filled_rows(self.options.skip or 0), SAMPLE_ROWS))

    def filled_rows(self, after: int) -> Iterator[Row]:
        return (row for row in self.rows() if row[0] > after and any(row[1]))

    def head(self) -> list[Row]:
        """The first rows that are not comments."""
        rows = [row for row in self.top if not self._is_comment(row[1]) and row[1][0] != "sep="]
        if not rows:
            raise Error(f"{self.name} is empty. Check that it was saved in full.")
        return rows

    def without_titles(self) -> list[Row]:
        """The head from the first row that may belong to a table."""
        rows = self.head()
        for line, cells in rows:
            if filled(cells) == 1 and BLOCK_HEADING.fullmatch(cells[0]):
                raise Error(
                    f"{self.name} is in blocks, each headed by an id such as {cells[0]!r} on"
                    f" {self.unit} {line}. Write that id on each row of its block."
                )
        for index, (_, cells) in enumerate(rows):
            is_title = filled(cells) == 1 and not any(map(is_number, cells))
            if not is_title and not cells[0].endswith(":"):
                return rows[index:]
        raise self._one_column()

    def table(self, above: int, header: Cells = ()) -> Table:
        """What lies below a line. It has no scan yet."""
        rows = partial(self._body, above, header)
        sample = first_rows(rows)
        types = [UNTYPED] * (len(header) or max(map(extent, sample), default=0))
        table = Table(self.name, header, types, sample, rows, separator=self.separator)
        return replace(table, unit=self.unit, place=partial(self.place, rows))

    def place(self, rows: Rows, index: int) -> str:
        return f"{self.unit} {next(islice(rows(), index, None))[0]}"

    def scanned(self, table: Table, above: int) -> Table:
        """A table of one rating a row, with its scan."""
        if not table.sample:
            raise Error(f"{self.name} has column names but no rows. Check that it is complete.")
        if table.width < 2:
            raise self._one_column()
        return self.quickest(table, above)

    def quickest(self, table: Table, above: int) -> Table:
        return self.spooled(table)

    def spooled(self, table: Table) -> Table:
        def fitted(width: int) -> Iterator[Cells]:
            for line, cells in table.rows():
                if any(cells[width:]) and not (width > 3 and has_a_time(cells)):
                    raise self._too_long(line, cells, f"where the first rows have {width}")
                yield cells if len(cells) == width else [*cells, *[""] * width][:width]

        return replace(table, scan=self.workspace.spool(fitted(table.width), table.width))

    def header(self) -> tuple[int, Cells]:
        """The number of lines above the first rating, and the column names if there are any."""
        has_header, query = self.options.header, self.options.query
        if has_header is not False and (named := self.named_header()):
            return named
        (line, first), *rest = self.without_titles()
        below = [cells for _, cells in rest]
        if has_header is None:
            has_header = _looks_like_header(first, below)
        if not has_header:
            refuse_baskets(self.name, [first, *below], self.options)
        if has_header is None and query:  # which names the columns that it wants
            has_header = any(name.lower() in query.lower() for name in first if name)
        if has_header is None:
            raise refusal(
                f"{self.name} starts with {', '.join(first)}, which may be column names or data.",
                f"Pass `header=False`, or name the columns with `user=` and `item=`.{BASKETS_HINT}",
            )
        return (line, first) if has_header else (line - 1, ())

    def named_header(self) -> Row | None:
        """The first row that names the user and item columns, if no data comes before it."""
        given = [name for name in (self.options.user, self.options.item) if isinstance(name, str)]
        wanted = {simplified(name) for name in given if not name.isdigit()}
        data_widths = set()
        for line, cells in self.top:
            names = [cells[0].lstrip("# ") or cells[0], *cells[1:]]
            if cells[0] == "#" and self.separator == " ":
                del names[0]
            known = wanted & set(map(simplified, names))
            guessed = [role for role in guess_columns(names) if role in ("user", "item")]
            unnamed = [role for role in guessed if getattr(self.options, role) is None]
            is_comment = self._is_comment(cells)
            if len(guessed) == 2 or len(known) + len(unnamed) == 2:
                is_prose = is_comment and len(names) != len(self.without_titles()[0][1])
                if not is_prose:
                    return None if extent(names) in data_widths else (line, names)
            if any(map(is_number, cells)) and not is_comment:
                data_widths.add(extent(cells))
        return None

    def _is_comment(self, cells: Cells) -> bool:
        """Whether a row can only be a comment: "#1001,milk" may be an order."""
        if not cells[0].startswith(("#", "```")) or self.options.comments is False:
            return False
        return bool(self.options.comments) or cells[0][1:2] in "# `" or filled(cells) < 2

    def _body(self, after: int, header: Cells) -> Iterator[Row]:
        """The rows below a line, without comments and repeats of the header."""
        hashed_ids = None
        for line, cells in self.filled_rows(after):
            if cells == header or self._is_comment(cells):
                continue
            is_hashed = cells[0].startswith("#")
            hashed_ids = is_hashed if hashed_ids is None else hashed_ids
            if is_hashed != hashed_ids and self.options.comments is None:
                remedy = "Pass `comments=True` to skip them, or `comments=False` if they are ids."
                cause = f"Only some rows of {self.name} start with #: see {self.unit} {line}."
                raise refusal(cause, remedy)
            if header and any(cells[len(header) :]):
                raise self._too_long(line, cells, f"under {len(header)} column names")
            yield line, cells

    def _too_long(self, line: int, cells: Cells, expected: str) -> Error:
        cause = f"{self.name}, {self.unit} {line}: {extent(cells)} values {expected}."
        remedy = "Put quotes around a value that holds the separator, or pass `separator=`"
        return refusal(cause, f"{remedy} or `skip=`.{BASKETS_HINT}")

    def _one_column(self) -> Error:
        cause = f"{self.name} has one column, but a rating needs a user and an item."
        return refusal(cause, "Pass `separator=` if it has more.")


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
    stands_out = not any(map(is_stars, first[1:])) and all(map(is_stars, below))
    return not is_number(first[0]) and filled(first) > 2 and len(below) > 1 and stands_out
