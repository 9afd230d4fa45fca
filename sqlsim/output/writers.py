"""Write rows to a file, whole or not at all."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlsim.errors import Error, Option, unknown
from sqlsim.output.display import Row
from sqlsim.output.formats import WRITERS, write_bare_tsv

Target = str | os.PathLike[str]
FORMATS = (*WRITERS, "parquet")
MAHOUT_FORMS = ("itemsimilarity", "taste")
BARE_TSV = "bare tsv"


def format_for(path: Target, format: str | None) -> str:
    if format is not None and format not in FORMATS:
        raise unknown("format", format, FORMATS)
    format = format or ("csv" if path == "-" else Path(path).suffix.lower()[1:])
    if format not in FORMATS:
        remedy = f"End it in .{', .'.join(FORMATS)}, or pass ", Option("format="), "."
        raise Error(f"Cannot tell a format from the name {str(path)!r}. ", *remedy)
    if path == "-" and format == "parquet":
        raise Error("Parquet cannot go to standard output. Name a file.")
    return format


def write_text(path: Target, format: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    write = write_bare_tsv if format == BARE_TSV else WRITERS[format]
    if path == "-":
        write(sys.stdout, columns, rows)
        return
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write(file, columns, rows)


def write_parquet(path: Target, schema: Any, batches: Iterable[Any]) -> None:
    from pyarrow.parquet import ParquetWriter

    with replacing(path) as draft, draft.open("wb") as file, ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


@contextmanager
def replacing(path: Target) -> Iterator[Path]:
    """A draft that takes the place of `path` once it is complete."""
    from sqlsim.engines.paths import is_database_file

    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():  # a pipe or a device has to stay one
            yield target
            return
        if is_database_file(target):
            raise Error(
                f"{path} is a database, so it will not be overwritten. Choose another name."
            )
        target = target.resolve()
        draft = target.with_name(f".sqlsim-{uuid.uuid4().hex}")
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from None
