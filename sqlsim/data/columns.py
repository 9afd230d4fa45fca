"""Copied rows as Arrow columns. Text is slow to hash, so each distinct id is hashed once."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow as pa

from sqlsim.engines.duck import DuckDB

IDS = ("id", "rater")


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
        encoded = pool.map(lambda name: rows[name].dictionary_encode(), texts)
        return pa.table(columns | dict(zip(texts, encoded, strict=True)))


def checksum(rows: pa.Table, db: DuckDB) -> str:
    """Of coded rows, whatever their order."""

    def hashed(column: Any) -> Any:
        if not pa.types.is_dictionary(column.type):
            return column
        db.register("texts", pa.table({"text": column.chunks[0].dictionary}))
        hashes = db.export("SELECT hash(text) FROM texts")[0].combine_chunks()
        recode = pa.DictionaryArray.from_arrays
        return pa.chunked_array(
            [recode(each.indices, hashes, safe=False) for each in column.chunks]
        )

    db.register("hashed", pa.table(list(map(hashed, rows.columns)), rows.column_names))
    found = db.checksum("FROM hashed")
    db.rows("DROP VIEW hashed")
    return found
