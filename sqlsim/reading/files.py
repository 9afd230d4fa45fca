"""Open a path or a stream, and tell its format from its first bytes."""

import codecs
import gzip
import json
import os
import re
import shutil
import sys
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlsim.engines.paths import is_database_file
from sqlsim.errors import Advice, Error, suggest
from sqlsim.reading.cells import UNTYPED
from sqlsim.reading.frames import scanned_table
from sqlsim.reading.grid import Grid
from sqlsim.reading.headers import guess_columns
from sqlsim.reading.objects import mapping_table, rows_table
from sqlsim.reading.table import Table, Workspace, literal
from sqlsim.reading.text import Text

GZIP, ZIP, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1"
WORKBOOKS = (ZIP, b"\xd0\xcf\x11\xe0")
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}  # of Excel's and of OpenDocument's archives
UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
JSON_ROWS = re.compile(rb"\s*\[\s*\[")
NOT_PLAIN = re.compile(r"[*?\[\ud800-\udfff]")  # DuckDB would take such a path for a pattern


def open_file(source: Any, workspace: Workspace) -> Table | Grid:
    encoding = workspace.options.encoding
    if source == "-":
        name, source = "standard input", getattr(sys.stdin, "buffer", sys.stdin)
    elif hasattr(source, "read"):
        name = source.name if isinstance(getattr(source, "name", None), str) else "the file"
    else:
        name = os.fsdecode(source)
    try:
        if hasattr(source, "read"):
            encoding = None if isinstance(source.read(0), str) else encoding
            path = _copied(source, workspace)
        else:
            path = _located(name, workspace)
        if _first_bytes(path).startswith(ZIP):
            path = _unzipped(path, name, workspace)
        if _first_bytes(path).startswith(GZIP):
            with gzip.open(path) as unpacked:
                path = _copied(unpacked, workspace)
        return _by_format(path, name, encoding, workspace)
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise Error(f"Cannot read {name}: {reason}. Check the file.") from None


def _unzipped(path: Path, name: str, workspace: Workspace) -> Path:
    """The one file of an archive. A workbook, which is an archive too, stays as it is."""
    with zipfile.ZipFile(path) as archive:
        if WORKBOOK_PARTS & set(archive.namelist()):
            return path
        files = [each for each in archive.namelist() if not re.search(r"/$|(^|/)\.", each)]
        if len(files) != 1:
            listed = ", ".join(files[:8])
            raise Error(f"{name} holds {len(files)} files: {listed}. Unpack it, and name one.")
        try:
            return _copied(workspace.enter_context(archive.open(files[0])), workspace)
        except RuntimeError as error:  # a password, or a compression that Python lacks
            raise Error(f"Cannot unpack {name} ({error}). Unpack it first.") from None


def _by_format(path: Path, name: str, encoding: str | None, workspace: Workspace) -> Table | Grid:
    start = _first_bytes(path)
    if start.startswith(PARQUET) and b"\0" in start:
        scan = f"read_parquet({literal(path)}, hive_partitioning = false)"
        return scanned_table(name, scan, workspace)
    if start.startswith(WORKBOOKS):
        from sqlsim.reading.sheets import sheet_grid

        return sheet_grid(path, name, workspace, has_merges=b"opendocument" not in start)
    if encoding is None or codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-16" if start.startswith(UTF16) else "utf-8-sig"
    if JSON_ROWS.match(start.removeprefix(codecs.BOM_UTF8)):
        rows = json.loads(path.read_text(encoding))
        return replace(rows_table(rows, workspace), name=name, is_json=True)
    if JSON.match(start.removeprefix(codecs.BOM_UTF8)):
        if not start.isascii() or encoding != "utf-8-sig":
            path = _copied(workspace.enter_context(path.open(encoding=encoding)), workspace)
        return replace(_json_table(path, name, workspace), is_json=True)
    return Text(path, name, encoding, workspace)


def _json_table(path: Path, name: str, workspace: Workspace) -> Table:
    read = f"read_json({literal(path)}, compression = 'uncompressed', hive_partitioning = false"
    guessed = scanned_table(name, f"{read}, sample_size = -1)", workspace)
    nested = [kind.startswith(("STRUCT", "MAP")) or kind.endswith("]") for kind in guessed.types]
    if workspace.options.baskets and any(nested) and len(guessed.sample) > 1:
        return guessed
    has_records = any(kind.startswith("STRUCT") and kind.endswith("]") for kind in guessed.types)
    is_wrapped = has_records and len(guessed.sample) == 1 and _first_bytes(path).strip()[:1] != b"["
    if all(nested) or (is_wrapped and "user" not in guess_columns(guessed.header)):
        return mapping_table(json.loads(path.read_bytes()), name, workspace)
    # Read as text: DuckDB's own types would round long numbers and respell ids.
    columns = ", ".join(f"{literal(column)}: 'VARCHAR'" for column in guessed.header)
    table = scanned_table(name, f"{read}, columns = {{{columns}}})", workspace)
    numbers = ("BIGINT", "UBIGINT", "HUGEINT", "DOUBLE")
    types = [UNTYPED if kind in numbers else "VARCHAR" for kind in guessed.types]
    return replace(table, types=types, place=lambda index: f"record {index + 1}")


def _located(name: str, workspace: Workspace) -> Path:
    path = Path(name).expanduser().absolute()
    if not path.exists():
        from sqlsim.engines.urls import refuse_mistyped

        refuse_mistyped(name)
        beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
        near = suggest(path.name, beside)
        remedy = near if near.endswith("?") else "Check the path."
        raise Error(f"There is no file {name!r}. {remedy}")
    if path.is_dir():
        raise Error(f"{name} is a folder. Name a file in it.")
    if is_database_file(path):
        advice = Advice("Open it with connect, and name its table.", "Name a table in it instead.")
        raise Error(f"{name} is a database, not a file of rows. ", advice)
    if path.is_file() and not NOT_PLAIN.search(str(path)):
        return path
    return _copied(workspace.enter_context(path.open("rb")), workspace)


def _copied(stream: Any, workspace: Workspace) -> Path:
    """A stream as a plain file, which can be read more than once."""
    path = workspace.scratch_file()
    is_text = isinstance(stream.read(0), str)
    with path.open("w", encoding="utf-8", newline="") if is_text else path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)
