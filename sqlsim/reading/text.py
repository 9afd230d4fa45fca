"""Delimited text as a grid. DuckDB reads what it can, and Python's slower reader the rest."""

import codecs
import csv
import re
import string
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from sqlsim.reading.grid import Grid
from sqlsim.reading.options import Options, refusal
from sqlsim.reading.table import SAMPLE_ROWS, Row, Table, Workspace, csv_scan, literal

SEPARATORS = ("::", "\t", ";", ",", "|")  # the rarer inside a value, the earlier
SPACED_RATING = re.compile(r"[^\s,;]+ +[^\s,;]+ +\d+(,\d+)?( +\d+)?\s*")
# Only a value's first character opens a quote, and the sample may end inside one.
QUOTED = re.compile(r'(?<![^\s;,|:])"(?:[^"]|"")*+(?:"|\Z)')
COMMENTS = {None: ("# ", "##", "```"), True: ("#", "```"), False: ()}  # by the option


class Text(Grid):
    unit = "line"
    separator: str

    def __init__(self, path: Path, name: str, encoding: str, workspace: Workspace) -> None:
        self.path, self.name, self.encoding, options = path, name, encoding, workspace.options
        head = list(islice(self._lines(options.skip or 0), SAMPLE_ROWS))
        if any("\0" in line.strip().rstrip("\0") for line in head[:1]):
            remedy = "If it is text, name its encoding, such as `encoding='utf-16-le'`."
            raise refusal(f"{name} is not text, a spreadsheet or Parquet.", remedy)
        self.separator = options.separator or _separator("".join(head), options)
        self.quote = '"' * (len(self.separator) == 1) if options.quote is None else options.quote
        # DuckDB takes each space of an aligned table for a separator.
        self.is_aligned = self.separator == " " and any("  " in f" {line}" for line in head)
        super().__init__(name, self._parsed, workspace)

    def quickest(self, table: Table, above: int) -> Table:
        """DuckDB reads the file itself, until it meets a row that the grid would not pass on."""
        swept = partial(self._swept, table, above)
        if self.is_aligned or any(map(self._has_open_quote, islice(self._lines(), above))):
            return swept()  # DuckDB would skip rows, not lines
        is_utf8 = codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")
        path = self.path if is_utf8 else self._saved(self._lines())
        scan = csv_scan(path, table.width, self.separator, self.quote, above)
        place = partial(self.place, lambda: (row for row in self.rows() if row[0] > above))
        irregular = self._irregular(table)
        return replace(table, scan=scan, place=place, irregular=irregular, tidied=swept)

    def _swept(self, table: Table, above: int) -> Table:
        """DuckDB reads a copy without the needless lines."""
        spooled = partial(self.spooled, table)
        header = next(self._lines(above - 1)).rstrip() if table.header else ""
        try:
            path = self._saved(self._plain(above, header))
        except csv.Error:
            return spooled()
        scan = csv_scan(path, table.width, self.separator, self.quote, pads=True)
        return replace(table, scan=scan, irregular=self._irregular(table), tidied=spooled)

    def _plain(self, above: int, header: str) -> Iterator[str]:
        """The lines that hold values, all with one ending. Far quicker than parsing them here."""
        separator, quote, comments = self.separator, self.quote, COMMENTS[self.options.comments]
        blanks = string.whitespace + separator
        for line in self._lines(above):
            line = line.rstrip()
            if line.startswith(comments) or line == header or not line.strip(blanks):
                continue
            if quote and quote in line and (separator == " " or line.count(quote) % 2):
                raise csv.Error("a value may hold spaces, or run over several lines")
            yield (" ".join(line.split()) if separator == " " else line) + "\n"

    def _has_open_quote(self, line: str) -> bool:
        return bool(self.quote and line.count(self.quote) % 2)

    def _irregular(self, table: Table) -> str:
        """SQL for a comment or a repeat of the header, which only the grid can judge."""
        if self.options.comments is False:
            comment = "false"
        elif table.sample[0][0].startswith("#"):  # as a shop numbers its orders
            comment = "NOT regexp_matches(c0, '^#[^# ]') OR c1 IS NULL"
        else:
            comment = "c0 LIKE '#%' OR c0 LIKE '```%'"
        return comment + (f" OR c0 = {literal(table.header[0])}" if table.header else "")

    def _saved(self, lines: Iterator[str]) -> Path:
        """As UTF-8, the one encoding that DuckDB reads well."""
        path = self.workspace.scratch_file()
        with path.open("w", encoding="utf-8", newline="") as file:
            while batch := "".join(islice(lines, 10_000)):
                file.write(batch)
        return path

    def _lines(self, skip: int = 0) -> Iterator[str]:
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                yield from islice(file, skip, None)
        except UnicodeError:
            cause = f"{self.name} is not {self.encoding.removesuffix('-sig')} text."
            remedy = "Name its encoding: `encoding='cp1252'` is the usual one from Windows."
            raise refusal(cause, remedy) from None

    def _parsed(self) -> Iterator[Row]:
        separator, skip = self.separator, self.options.skip or 0
        lines = self._lines(skip)
        if separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        delimiter = separator if len(separator) == 1 else "\x1f"  # csv takes one character
        reader = csv.reader(
            (line.replace(separator, delimiter) for line in lines),
            delimiter=delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = skip + 1
        try:
            for cells in reader:
                if cells:
                    yield line, [cell.strip() for cell in cells]
                line = skip + reader.line_num + 1
        except csv.Error as error:
            cause = f"{self.name}, line {line}: a quoted value does not end properly ({error})."
            remedy = "Correct it, or pass `quote=''` if quotation marks are ordinary text."
            raise refusal(cause, remedy) from None


def _separator(head: str, options: Options) -> str:
    """The separator that most rows have outside quotes. DuckDB's sniffer knows neither spaces nor
    MovieLens's `::`, and is misled by titles and by rows that differ in length."""
    lines = QUOTED.sub("_", head).splitlines()
    lines = [line for line in lines if line.strip() and not line.startswith(("# ", "```"))]
    counts = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    best = max(counts, key=counts.__getitem__)
    if options.baskets and counts[best]:  # most may hold one item, whose name has spaces
        return best
    spaced = sum(" " in line.strip() for line in lines)
    if spaced > 2 * counts[best] or all(map(SPACED_RATING.fullmatch, lines[1:] or lines)):
        return " "
    return best
