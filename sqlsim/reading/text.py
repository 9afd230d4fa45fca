"""Delimited text as a grid."""

import codecs
import csv
import re
import string
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sqlsim.errors import Error, Option
from sqlsim.reading.grid import Grid
from sqlsim.reading.options import Options
from sqlsim.reading.table import SAMPLE_ROWS, Cells, Row, Workspace, csv_scan

SEPARATORS = ("::", "\t", ";", ",", "|")  # the rarer inside a value, the earlier
SPACED_RATING = re.compile(r"[^\s,;]+ +[^\s,;]+ +\d+(,\d+)?( +\d+)?\s*")


def text_grid(path: Path, name: str, encoding: str, workspace: Workspace) -> Grid:
    options = workspace.options
    head = list(
        islice(_lines(path, name, encoding), options.skip, SAMPLE_ROWS + (options.skip or 0))
    )
    if any("\0" in line.strip().rstrip("\0") for line in head[:1]):
        raise Error(
            f"{name} is not text, a spreadsheet or Parquet. If it is text, name its encoding,"
            " such as ",
            Option("encoding", "utf-16-le"),
            ".",
        )
    separator = options.separator or _separator(head, options)
    quote = options.quote if options.quote is not None else '"' * (len(separator) == 1)
    # DuckDB takes each space of an aligned table for a separator.
    is_aligned = separator == " " and any("  " in f" {line}" for line in head)

    def lines() -> Iterator[str]:
        return _lines(path, name, encoding)

    def rows() -> Iterator[Row]:
        return _rows(lines(), name, separator, quote, options.skip or 0)

    def scan(width: int, above: int) -> str | None:
        if is_aligned or any(line.count(quote) % 2 for line in islice(lines(), above) if quote):
            return None  # DuckDB would skip rows, not lines
        is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        return csv_scan(
            path if is_utf8 else _saved(lines(), workspace), width, separator, quote, above
        )

    def swept(width: int, above: int, header: Cells | None) -> str | None:
        names = "".join(islice(lines(), above - 1, above)) if header else ""
        try:
            copy = _saved(
                _plain(islice(lines(), above, None), names, separator, quote, options), workspace
            )
        except csv.Error:
            return None
        return csv_scan(copy, width, separator, quote, pads=True)

    return Grid(name, rows, options, "line", separator, scan, swept)


def _plain(
    lines: Iterator[str], header: str, separator: str, quote: str, options: Options
) -> Iterator[str]:
    """The lines that hold values, all with one ending. Far quicker than parsing them here."""
    header, blanks = header.rstrip(), string.whitespace + separator
    comments = {None: ("# ", "##", "```"), True: ("#", "```"), False: ()}[options.comments]
    for line in lines:
        if quote and quote in line and line.count(quote) % 2:
            raise csv.Error("a value may run over several lines")
        line = line.rstrip()
        if line.startswith(comments) or line == header or not line.strip(blanks):
            continue
        if separator == " " and not (quote and quote in line):
            line = " ".join(line.split())
        elif separator == " ":
            raise csv.Error("spaces may be part of a value")
        yield line + "\n"


def _saved(lines: Iterator[str], workspace: Workspace) -> Path:
    """As UTF-8, the one encoding that DuckDB reads well."""
    path = workspace.scratch_file()
    with path.open("w", encoding="utf-8", newline="") as file:
        while batch := "".join(islice(lines, 10_000)):
            file.write(batch)
    return path


def _separator(lines: list[str], options: Options) -> str:
    """The separator that most lines have. No sniffer knows MovieLens's `::`."""
    bare = [re.sub(r'"[^"]*"', "_", line) for line in lines if line.strip()]
    bare = [line for line in bare if not line.startswith(("# ", "```"))]
    counts = {mark: sum(mark in line for line in bare) for mark in SEPARATORS}
    best = max(counts, key=counts.__getitem__)
    if options.baskets and counts[best]:  # most may hold one item, whose name has spaces
        return best
    spaced = sum(" " in line.strip() for line in bare)
    if spaced > 2 * counts[best] or all(map(SPACED_RATING.fullmatch, bare[1:] or bare)):
        return " "
    return best


def _lines(path: Path, name: str, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield from file
    except UnicodeError:
        raise Error(
            f"{name} is not {encoding.removesuffix('-sig')} text. Name its encoding: ",
            Option("encoding", "cp1252"),
            " is the usual one from Windows.",
        ) from None


def _rows(lines: Iterator[str], name: str, separator: str, quote: str, skip: int) -> Iterator[Row]:
    lines = islice(lines, skip, None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    delimiter = separator if len(separator) == 1 else "\x1f"  # the csv module takes one character
    reader = csv.reader(
        (line.replace(separator, delimiter) for line in lines),
        delimiter=delimiter,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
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
        raise Error(
            f"{name}, line {line}: a quoted value does not end properly ({error})."
            " Correct it, or pass ",
            Option("quote", ""),
            " if quotation marks are ordinary text.",
        ) from None
