"""Rows that may be millions, kept as columns until they go to another library."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from sqlsim.output.extras import optional


class Sparse(NamedTuple):
    """A SciPy CSR matrix, with the id of each row and of each column."""

    matrix: Any
    rows: list[Any]
    columns: list[Any]


class Frame:
    """Rows for a data frame library. Going through it gives named tuples."""

    def __init__(self, table: pa.Table) -> None:
        self.columns: list[str] = table.column_names
        # Compressed, since an evaluation keeps one for each round and each model.
        sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        self._packed, self._length = sink.getvalue(), len(table)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        row = namedtuple("Row", self.columns)  # type: ignore[misc]
        return map(row._make, tuples(self.to_arrow().to_reader(100_000)))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} rows: {', '.join(self.columns)}>"

    def to_arrow(self) -> Any:
        return pa.ipc.open_stream(self._packed).read_all()

    def to_pandas(self) -> Any:
        optional("pandas")
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        return optional("polars").from_arrow(self.to_arrow())

    def to_scipy(self) -> Sparse:
        """The first column's ids go down and the second's across, with the third as the values."""
        return sparse(self.to_arrow(), is_square=False)


def tuples(batches: pa.RecordBatchReader) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def sparse(table: pa.Table, is_square: bool) -> Sparse:
    """Ids are in ascending order. A square matrix has the same ones down and across."""
    from pyarrow.compute import index_in

    csr_matrix = optional("scipy.sparse").csr_matrix
    if not table:
        return Sparse(csr_matrix((0, 0)), [], [])
    down, across, values = table.columns[:3]
    if is_square:
        rows = columns = pa.chunked_array(down.chunks + across.chunks).unique().sort()
    else:
        rows, columns = down.unique().sort(), across.unique().sort()
    places = index_in(down, rows).to_numpy(), index_in(across, columns).to_numpy()
    matrix = csr_matrix((values.to_numpy(), places), (len(rows), len(columns)))
    return Sparse(matrix, rows.to_pylist(), columns.to_pylist())
