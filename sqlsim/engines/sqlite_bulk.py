"""Rows between SQLite and Arrow, which is most of a build's time.

The driver makes a Python object of every value. So where it is exact, SQLite packs each column
into one JSON array, and Arrow parses that. Plain columns avoid `pa.array`, which imports pandas.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from sqlsim.arrays import to_arrow, to_numpy
from sqlsim.engines.base import NotPortable, Row

BATCH = 50_000
SAMPLE = 500  # rows that show each column's type
SLOW_START = 0.05  # seconds: a query that groups or sorts first is not worth running twice
TAKES_BLOBS_FOR_JSON = sqlite3.sqlite_version_info >= (3, 45)
CANNOT_PACK = ("SQLITE_ERROR", "SQLITE_TOOBIG")  # a blob, no JSON functions, or over 1 GB
Run = Callable[[str], Any]  # gives a cursor


def read(run: Run, sql: str) -> pa.Table:
    started = time.thread_time()
    with closing(run(sql)) as cursor:
        names = [column[0] for column in cursor.description]
        sample = cursor.fetchmany(SAMPLE)
        is_worth_it = len(sample) == SAMPLE and time.thread_time() - started < SLOW_START
        if is_worth_it and (columns := _packed(run, sql, sample)):
            return pa.Table.from_arrays(columns, names)
        return _row_by_row(names, chain([sample], iter(lambda: cursor.fetchmany(BATCH), [])))


def _packed(run: Run, sql: str, sample: list[Row]) -> list[pa.ChunkedArray] | None:
    """None unless every value is of its column's first type, and arrives unchanged."""
    firsts = [list(column) for column in zip(*sample, strict=True)]
    kinds = [_kind(column) for column in firsts]
    halves = (x * 2 % 1 == 0 for column in firsts for x in column if isinstance(x, float))
    if None in kinds or not all(halves):
        return None
    try:
        [(misfits, *arrays)] = run(_packing(sql, kinds)).fetchall()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") in CANNOT_PACK:
            return None
        raise
    if misfits:
        return None
    try:
        with ThreadPoolExecutor(len(kinds)) as pool:
            columns = list(pool.map(_unpacked, arrays, kinds))
    except ValueError:
        return None
    # A connection's converters, or its text_factory, would show here.
    return columns if [each[:SAMPLE].to_pylist() for each in columns] == firsts else None


def _packing(sql: str, kinds: list[type | None]) -> str:
    """SQLite prints a float to only 15 digits, so ratings travel as a whole number of halves."""
    names = [f"c{at}" for at in range(len(kinds))]
    arrays, misfits = [], ["0"]
    for name, kind in zip(names, kinds, strict=True):
        value = f"({name} * 2 | 0)" if kind is float else name
        arrays.append(f"CAST(json_group_array({value}) AS BLOB)")
        if kind is float:
            misfits.append(f"+{name} <> {value} / 2.0")
        elif TAKES_BLOBS_FOR_JSON:
            misfits.append(f"{name} >= x''")
    return (
        f"WITH sqlsim_rows ({', '.join(names)}) AS (\n{sql}\n)"
        f" SELECT count(*) FILTER (WHERE {' OR '.join(misfits)}), {', '.join(arrays)}"
        " FROM sqlsim_rows"
    )


def _unpacked(array: bytes, kind: type | None) -> pa.ChunkedArray:
    """Raises ValueError for a value of another type, or text that JSON had to escape."""
    if kind is str:
        lines = array[2:-2].replace(b'","', b"\n")
        if b'"' in lines or b"\\" in lines or not array.endswith(b'"]'):
            raise ValueError("not plain text")
    else:
        lines = array[1:-1].replace(b",", b"\n")
    column = csv.read_csv(
        pa.BufferReader(b"".join([b"value\n", lines, b"\n"])),
        parse_options=csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
        convert_options=csv.ConvertOptions(
            column_types={"value": pa.string() if kind is str else pa.int64()}, null_values=[]
        ),
    )[0].combine_chunks()
    if kind is float:
        column = to_arrow(to_numpy(column) / 2)
    return pa.chunked_array([column])


def _row_by_row(names: list[str], batches: Iterator[list[Row]]) -> pa.Table:
    try:
        tables = [
            pa.Table.from_arrays(
                [_array([row[at] for row in rows]) for at in range(len(names))], names
            )
            for rows in batches
        ]
        return pa.concat_tables(tables, promote_options="default")
    except (pa.ArrowException, OverflowError) as error:
        raise NotPortable(f"A column holds values of several types: {error}") from None


def _kind(values: Sequence[object]) -> type | None:
    kinds = set(map(type, values))
    return kinds.pop() if kinds in ({int}, {float}, {str}) else None


def _array(values: list[Any]) -> pa.Array:
    kind = _kind(values)
    if kind is str:
        texts = list(map(str.encode, values))
        ends = np.fromiter(accumulate(map(len, texts), initial=0), np.int32)
        buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(texts))]
        return pa.Array.from_buffers(pa.string(), len(texts), buffers)
    if kind:
        return to_arrow(np.array(values, np.int64 if kind is int else np.float64))
    if {str, bytes} <= set(map(type, values)):
        raise pa.ArrowTypeError("text and bytes")  # Arrow would merge them
    return pa.array(values) if values else pa.nulls(0)


def parameters(rows: pa.Table, at_once: int) -> Iterator[tuple[int, list[list[object]]]]:
    """A count of rows, and the parameters of statements that each take so many."""
    width = rows.num_columns
    for batch in rows.to_batches(BATCH):
        values: list[object] = [None] * (width * len(batch))
        for at, column in enumerate(batch.columns):
            values[at::width] = _objects(column)
        whole, step = len(batch) // at_once * at_once * width, at_once * width
        yield at_once, [values[start : start + step] for start in range(0, whole, step)]
        yield 1, [values[start : start + width] for start in range(whole, len(values), width)]


def _objects(column: pa.Array) -> Any:
    if column.null_count or not len(column):
        return column.to_pylist()
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return to_numpy(column).tolist()
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        column = column.dictionary_encode()  # ids repeat, and each needs only one object
    if pa.types.is_dictionary(column.type) and len(column.dictionary) <= len(column):
        return map(column.dictionary.to_pylist().__getitem__, _objects(column.indices))
    return column.to_pylist()
