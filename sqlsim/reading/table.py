"""The form that every source is brought to: columns that DuckDB can scan."""

import csv
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from sqlsim.errors import Error, unknown
from sqlsim.reading.cells import UNTYPED, Cells, is_number
from sqlsim.reading.headers import simplified
from sqlsim.reading.options import Column, Options
from sqlsim.scratch import scratch_folder

SAMPLE_ROWS = 200

Row = tuple[int, Cells]  # with its line number
Rows = Callable[[], Iterable[Row]]  # which can be read more than once


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    header: Cells  # empty when there is none
    types: Sequence[str]
    sample: Sequence[Cells] = ()  # the first rows, as text
    rows: Rows = list  # and all of them, for a matrix or baskets
    scan: str = ""  # a FROM clause whose columns are c0, c1, ...
    unit: str = "row"  # what a message calls a row
    place: Callable[[int], str] = lambda index: f"row {index + 1}"  # of a row of the scan
    separator: str | None = None
    is_json: bool = False  # its text is typed, but was written as carelessly as any file's
    irregular: str = "false"  # SQL for a row that calls for `tidied`
    tidied: Callable[[], "Table"] | None = None  # the slow way, for a file that DuckDB refuses
    columns: dict[str, str] | None = None  # what to report, when the roles follow from the shape

    @property
    def width(self) -> int:
        return len(self.types)

    @property
    def is_matrix(self) -> bool:
        return "columns" in (self.columns or {}).values()

    def column_name(self, position: int) -> str:
        return self.header[position] if self.header else f"column {position + 1}"

    def position(self, choice: Column) -> int:
        """The column that a caller chose by its name, in any spelling, or by its position."""
        for spelled in (str, simplified) if isinstance(choice, str) else ():
            matches = [name for name in self.header if spelled(name) == spelled(str(choice))]
            if len(matches) > 1:
                raise Error(f"{self.name} has two columns named {choice!r}. Choose by position.")
            if matches:
                return self.header.index(matches[0])
        if str(choice).isdecimal() and 1 <= int(choice) <= self.width:
            return int(choice) - 1
        if self.header and not str(choice).isdecimal():
            raise unknown("column", choice, self.header, f" in {self.name}")
        remedy = f"Give a position from 1 to {self.width}."
        raise Error(f"There is no column {choice!r} in {self.name}. {remedy}")

    def skipped(self, options: Options) -> set[int]:
        return set(map(self.position, options.skipped))

    def sampled(self, position: int) -> list[str]:
        """The first values of a column, without the empty ones."""
        return [row[position] for row in self.sample if position < len(row) and row[position]]

    def is_numeric(self, position: int) -> bool:
        values = self.sampled(position)
        return 2 * sum(map(is_number, values)) > len(values)


class Workspace(ExitStack):
    """What one read works with. Scratch files and registered frames end with it, and what goes
    wrong inside it comes out as an Error."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, options: Options) -> None:
        super().__init__()
        self.connection, self.options = connection, options
        self.push(_explain)

    def fetch(self, query: str) -> list[Any]:
        return self.connection.execute(query).fetchall()

    def scratch_file(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(dir=scratch_folder()))) / "rows"

    def spool(self, rows: Iterable[Cells], width: int) -> str:
        """A FROM clause for rows of text. A file is faster than INSERT, and needs no Arrow."""
        path = self.scratch_file()
        try:
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
        except UnicodeEncodeError as error:
            raise Error(f"{error.object.strip()!r} is not valid Unicode. Correct it.") from None
        return csv_scan(path, width, ending=r"\n")  # DuckDB would take one from inside a value

    def reshaped(
        self, table: Table, columns: dict[str, str], rows: Rows, id_type: str = UNTYPED
    ) -> Table:
        """The pairs that were taken out of a matrix or baskets, with a role for each column."""

        def place(index: int) -> str:
            line, cells = next(islice(rows(), index, None))
            column = f", column {cells[1]!r}" if "columns" in columns.values() else ""
            return f"{table.unit} {line}{column}"

        types = [id_type] + [UNTYPED] * (len(columns) - 1)
        scan = self.spool((cells for _, cells in rows()), len(columns))
        sample = first_rows(rows)
        return Table(table.name, [*columns], types, sample, scan=scan, place=place, columns=columns)


def _explain(_kind: object, error: BaseException | None, _traceback: object) -> None:
    if isinstance(error, duckdb.Error):
        cause = str(error).partition("\n")[0].rstrip(". ")
        raise Error(f"Cannot read the data: {cause}. Check that it is complete.") from error
    if isinstance(error, OSError):
        remedy = "Check the file, and that the temporary folder has room."
        raise Error(f"Cannot read the data: {error.strerror or error}. {remedy}") from error


def first_rows(rows: Rows) -> list[Cells]:
    return [cells for _, cells in islice(rows(), SAMPLE_ROWS)]


def csv_scan(
    path: Path,
    width: int,
    sep: str = ",",
    quote: str = '"',
    skip: int = 0,
    pads: bool = False,
    ending: str = "",
) -> str:
    """DuckDB's reader with nothing left to its sniffer, which skips rows and retypes ids."""
    columns = ", ".join(f"c{position}: 'VARCHAR'" for position in range(width))
    return (
        f"read_csv({literal(path)}, columns = {{{columns}}}, sep = {literal(sep)},"
        f" quote = {literal(quote)}, escape = {literal(quote)}, skip = {skip}, header = false,"
        f" null_padding = {pads}, auto_detect = false, strict_mode = true, compression = 'none',"
        f" hive_partitioning = false{f', new_line = {literal(ending)}' * bool(ending)})"
    )


def literal(value: object) -> str:
    """Text as SQL. Binding a parameter instead would make DuckDB import pandas."""
    return "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
