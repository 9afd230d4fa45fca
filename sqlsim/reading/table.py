"""The form that every source is brought to: columns that DuckDB can scan."""

import csv
import re
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from sqlsim.errors import Error
from sqlsim.reading.options import Options
from sqlsim.scratch import scratch_folder

SAMPLE_ROWS = 200
UNTYPED = "UNTYPED"  # the type of a file's cells: text that may well be a number
NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")

Cells = Sequence[str]
Row = tuple[int, Cells]  # with its line number


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    scan: str  # a FROM clause whose columns are c0, c1, ...
    header: Cells | None
    types: Sequence[str]
    sample: Sequence[Cells]  # the first rows, as text
    place: Callable[[int], str] = lambda index: f"row {index + 1}"
    separator: str | None = None
    irregular: str = "false"  # SQL for a row that calls for `tidied`
    tidied: Callable[[], "Table"] | None = None  # the slow way, for a file that DuckDB refuses
    columns: dict[str, str] | None = None  # what to report, when the source has no such columns

    def sampled(self, position: int) -> list[str]:
        """The first values of a column, without the empty ones."""
        return [row[position] for row in self.sample if position < len(row) and row[position]]

    def is_numeric(self, position: int) -> bool:
        values = self.sampled(position)
        return 2 * sum(map(is_number, values)) > len(values)


class Workspace(ExitStack):
    """What one read works with. Scratch files and registered frames end with it."""

    def __init__(self, connection: DuckDBPyConnection, options: Options) -> None:
        super().__init__()
        self.connection = connection
        self.options = options

    def scratch_file(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(dir=scratch_folder()))) / "rows"

    def text_rows(self, table: Table) -> list[Row]:
        query = f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {table.scan}"
        rows = self.connection.execute(query).fetchall()
        return [(n, ["" if c == "nan" else c for c in row]) for n, row in enumerate(rows, 1)]

    def spool(self, rows: Iterable[Cells], width: int) -> str:
        """A FROM clause for rows of text. A file is faster than INSERT, and needs no Arrow."""
        path = self.scratch_file()
        try:
            with path.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
                writer.writerows(
                    row if len(row) == width else [*row, *[""] * (width - len(row))] for row in rows
                )
        except UnicodeEncodeError as error:
            raise Error(f"{error.object.strip()!r} is not valid Unicode. Correct it.") from None
        return csv_scan(path, width)


def csv_scan(
    path: Path,
    width: int,
    separator: str = ",",
    quote: str = '"',
    skip: int = 0,
    pads: bool = False,
) -> str:
    """DuckDB's reader with nothing left to its sniffer, which skips rows and retypes ids."""
    columns = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
    return (
        f"read_csv({literal(path)}, columns = {{{columns}}}, sep = {literal(separator)},"
        f" quote = {literal(quote)}, escape = {literal(quote)}, skip = {skip}, header = false,"
        f" null_padding = {pads}, auto_detect = false, strict_mode = true, compression = 'none',"
        " hive_partitioning = false)"
    )


def literal(value: object) -> str:
    """Text as SQL. Binding a parameter instead would make DuckDB import pandas."""
    return "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def tidy_id(text: str) -> str:
    """An id from a file, as `Ids` leaves it."""
    return unicodedata.normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " "))


def filled(cells: Cells) -> int:
    return sum(map(bool, cells))


def extent(cells: Cells) -> int:
    """The number of cells up to the last filled one."""
    return next((len(cells) - n for n, cell in enumerate(reversed(cells)) if cell), 0)


def is_star_rating(cell: str) -> bool:
    """Whether a cell is a number on one of the usual scales."""
    try:
        return abs(float(cell.replace(",", "."))) <= 10
    except ValueError:
        return False


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None
