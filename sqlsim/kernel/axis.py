"""The distinct ids of a column, numbered."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlsim.arrays import to_arrow, to_numpy
from sqlsim.kernel.native import compiled
from sqlsim.lazy import cached_property


class Axis:
    """Ids numbered from the most frequent. `numbers[codes[row]]` is the number of a row's id."""

    def __init__(self, column: Any) -> None:
        low, high = (0, 0)
        if is_integer := pa.types.is_integer(column.type) and len(column):
            low, high = pc.min_max(column).as_py().values()
        if is_integer and low >= 0 and high < len(column) + 2**16:  # they index a table as they are
            self.codes = column if column.type == pa.int32() else column.cast(pa.int64())
            distinct, size = None, high + 1
        else:
            chunks = column.dictionary_encode().chunks
            self.codes = pa.chunked_array([chunk.indices for chunk in chunks], pa.int32())
            distinct = chunks[-1].dictionary if len(column) else column.combine_chunks()
            size = len(distinct)
        self.numbers = np.zeros(size, np.uint32)  # by code
        counts = self.count_codes(slice(None))
        used = np.flatnonzero(counts)
        # Two-byte keys sort by radix. The order is only for speed, so the very top may tie.
        used = used[np.argsort(~counts[used].clip(max=2**16 - 1).astype(np.uint16), kind="stable")]
        self.used_codes, self.counts = used, counts[used]
        by_number = to_arrow(used)
        self.ids = by_number.cast(column.type) if distinct is None else distinct.take(by_number)
        self.numbers[used] = np.arange(len(used))

    def __len__(self) -> int:
        return len(self.counts)

    def count_codes(self, rows: slice) -> Any:
        counts = np.zeros(len(self.numbers), np.int64)
        for (codes,) in batches(self.codes[rows]):
            _count(codes, counts)
        return counts

    @cached_property
    def in_id_order(self) -> Any:
        """The numbers, sorted by their ids."""
        return to_numpy(pc.sort_indices(self.ids)).astype(np.int64)

    @cached_property
    def places(self) -> Any:
        """Where each number comes in id order."""
        places = np.empty(len(self), np.uint32)
        places[self.in_id_order] = np.arange(len(self))
        return places

    @cached_property
    def sorted_ids(self) -> Any:
        return self.ids.take(to_arrow(self.in_id_order))

    def find(self, ids: Any) -> Any:
        """The numbers of those `ids` that have ratings, in id order."""
        found = pc.is_in(self.sorted_ids, ids.cast(self.ids.type))
        return self.in_id_order[to_numpy(pc.indices_nonzero(found))]


def shared_axis(first: Any, second: Any) -> tuple[Axis, Axis]:
    """The axes of two columns, in which an id has the same number."""
    whole = Axis(pa.chunked_array([*first.chunks, *second.cast(first.type).chunks], first.type))
    one, other = copy(whole), copy(whole)
    one.codes, other.codes = whole.codes[: len(first)], whole.codes[len(first) :]
    return one, other


def batches(*columns: Any) -> Iterator[list[Any]]:
    """Chunked columns side by side, as NumPy arrays that share their memory."""
    for batch in pa.table(list(columns), [""] * len(columns)).to_batches():
        yield list(map(to_numpy, batch.columns))


@compiled
def _count(codes: Any, counts: Any) -> None:
    for code in codes:
        counts[np.uint64(code)] += 1
