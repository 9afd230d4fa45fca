"""Rows as CSV and JSON."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TextIO

from sqlsim.output.display import Row, plain

FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)(\s*[-+=@]|[\t\r])")


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    _write_delimited(file, [columns], ",")
    _write_delimited(file, rows, ",")


def write_bare_tsv(file: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    _write_delimited(file, rows, "\t")


def write_json(file: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """An array with one object on each line."""
    before = "[\n  "
    for row in rows:
        file.write(before + _object(columns, row))
        before = ",\n  "
    file.write("\n]\n" if before.startswith(",") else "[]\n")


def write_json_lines(file: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    file.writelines(_object(columns, row) + "\n" for row in rows)


WRITERS: dict[str, Callable[[TextIO, Sequence[str], Iterable[Row]], None]] = {
    "csv": write_csv,
    "json": write_json,
    "jsonl": write_json_lines,
}


def _object(columns: Sequence[str], row: Row) -> str:
    return json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False, default=plain)


def _write_delimited(file: TextIO, rows: Iterable[Row], separator: str) -> None:
    usual = csv.writer(file, delimiter=separator, lineterminator="\n")
    # Some spreadsheets also split at these, which could start a new cell with a formula.
    quoting = csv.writer(
        file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
    )
    splits = re.compile(r"[;\t\r]")
    for row in rows:
        cells = [value if type(value) in (int, float) else _cell(value) for value in row]
        needs_quotes = any(type(cell) is str and splits.search(cell) for cell in cells)
        (quoting if needs_quotes else usual).writerow(cells)


def _cell(value: object) -> str:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    if isinstance(value, tuple | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=plain)
    text = "" if value is None else plain(value)
    return f"'{text}" if FORMULA.match(text) else text
