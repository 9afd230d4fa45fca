"""Copied rows as Arrow columns."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsim.arrays import to_arrow, to_numpy
from sqlsim.engines.duck import DuckDB

IDS = ("id", "rater")
SMALLEST_PART, LARGEST_PART = 50_000, 1_000_000  # rows that a thread hashes at once


def has_plain_ids(rows: pa.Table) -> bool:
    """Whether there are rows, and Arrow compares their ids as DuckDB does."""
    plain = (pa.string(), pa.large_string(), pa.binary())
    kinds = (rows[name].type for name in IDS)
    return bool(rows) and all(pa.types.is_integer(kind) or kind in plain for kind in kinds)


def coded(rows: pa.Table, threads: int) -> pa.Table:
    """The same rows, with text ids as numbers into a dictionary."""
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    texts = [name for name in IDS if rows and rows[name].type == pa.string()]
    with ThreadPoolExecutor(threads) as pool:
        encoded = pool.map(lambda name: columns[name].dictionary_encode(), texts)
        return pa.table(columns | dict(zip(texts, encoded, strict=True)))


def distinct_pairs(rows: pa.Table) -> pa.Table:
    """Each pair once, rated 1. Sorting their codes takes a tenth of the time of a GROUP BY."""
    users, items = (rows[name].dictionary_encode().combine_chunks() for name in IDS)
    keys = np.sort(to_numpy(users.indices).astype(np.int64) << 32 | to_numpy(items.indices))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    ids = (
        pa.DictionaryArray.from_arrays(to_arrow(codes.astype(np.int32)), column.dictionary)
        for column, codes in ((users, keys >> 32), (items, keys & 0xFFFFFFFF))
    )
    return pa.table([*ids, to_arrow(np.ones(len(keys)))], [*IDS, "rating"])


def hashes(column: Any) -> Any:
    """DuckDB's hash of each value, as a NumPy array."""
    with closing(DuckDB.calculator()) as db:
        db.register("rows", pa.table([column], ["value"]))
        return to_numpy(db.export("SELECT hash(value) FROM rows")[0])


def checksum(rows: pa.Table, threads: int) -> str:
    """Of coded rows, whatever their order. Text is slow to hash, so each id is hashed once."""

    def of_part(start: int) -> int:
        part = rows.slice(start, step)
        for name, by_code in texts.items():
            hashed = [to_arrow(by_code.take(to_numpy(each.indices))) for each in part[name].chunks]
            part = part.set_column(IDS.index(name), name, pa.chunked_array(hashed))
        with closing(DuckDB.calculator()) as db:
            db.register("part", part)
            return int(db.checksum("FROM part"))

    names = [name for name in IDS if pa.types.is_dictionary(rows[name].type)]
    step = min(LARGEST_PART, max(SMALLEST_PART, -(-len(rows) // threads)))
    with ThreadPoolExecutor(threads) as pool:
        dictionaries = (rows[name].chunks[-1].dictionary for name in names)
        texts = dict(zip(names, pool.map(hashes, dictionaries), strict=True))
        return str(sum(pool.map(of_part, range(0, len(rows), step))) if rows else None)
