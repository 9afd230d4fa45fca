"""Numbers without NULLs between Arrow and NumPy, sharing their memory.

Arrow's own conversions import pandas wherever it is installed, which takes longer than most builds.
"""

from typing import Any

import numpy as np
import pyarrow as pa


def to_numpy(column: pa.Array | pa.ChunkedArray) -> Any:
    if isinstance(column, pa.ChunkedArray):
        chunks = column.chunks or [pa.nulls(0, column.type)]
        column = chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
    return np.from_dlpack(column)


def to_arrow(numbers: Any) -> pa.Array:
    numbers = np.ascontiguousarray(numbers)
    kind = pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(kind, len(numbers), [None, pa.py_buffer(numbers)])
