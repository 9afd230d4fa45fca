"""How to write a function that runs as machine code. Importing this imports no compiler.

Numba compiles it once for each set of argument types. Later processes load that from the cache,
without Numba, which works because the code needs nothing of Numba's runtime. So a function

- takes NumPy arrays, integers, floats, truths and tuples of these, named or not, by position;
- returns an integer, or None for 0, and leaves any other result in an array that it was given;
- allocates nothing, raises nothing, and calls only helpers, `math` and NumPy's scalar functions;
- reads no globals but constants from its own folder or the kernel's, whose source keys the cache.
"""

import ctypes
from array import array
from collections.abc import Callable, Hashable
from functools import partial, wraps
from pathlib import Path
from struct import pack, unpack
from typing import Any, overload

import numpy as np

from sqlsim.cache import source_digest
from sqlsim.kernel.intrinsics import Function, at, call, helper, prefetch
from sqlsim.kernel.readiness import compiler

__all__ = ["AHEAD", "CACHE_LINE", "at", "call", "compiled", "helper", "prefetch"]


AHEAD = 16  # entries between asking for memory and using it
CACHE_LINE = 64
ENTRY = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(*, fastmath: bool) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, *, fastmath: bool = False) -> Any:
    """A function for Python to call. It releases the GIL. `fastmath` lets sums be reordered."""
    if function is None:
        return partial(compiled, fastmath=fastmath)
    source = source_digest(Path(function.__code__.co_filename).parent)
    entries: dict[Hashable, tuple[Any, object]] = {}  # each with the code that keeps it alive

    def load(kinds: Any) -> tuple[Any, object]:
        from sqlsim.kernel.machine import LOCK, Code

        def make() -> Any:
            return compiler().entry_module(function, kinds, fastmath)

        with LOCK:
            if kinds not in entries:  # or another thread has just loaded it
                code = Code(repr((source, function.__module__, function.__qualname__, kinds)), make)
                entries[kinds] = ENTRY(code.address("entry")), code
        return entries[kinds]

    @wraps(function)
    def run(*arguments: Any) -> Any:
        words = [0]  # the first is for the result
        kinds = _flatten(arguments, words)
        entry, _ = entries.get(kinds) or load(kinds)
        frame = array("q", words)
        if entry(frame.buffer_info()[0]):
            raise RuntimeError(f"{function.__qualname__} raised an exception in machine code.")
        return frame[0]

    return run


def _flatten(value: Any, words: list[int]) -> Any:
    """Append a value to a frame of 8-byte words, and give its kind. `compiler` reads both."""
    if isinstance(value, np.ndarray):
        words += value.ctypes.data, *value.shape, *value.strides
        return np.ndarray, value.dtype, value.ndim, value.flags.c_contiguous
    if isinstance(value, tuple):
        return type(value), *[_flatten(each, words) for each in value]
    if isinstance(value, float | np.floating):
        words += unpack("q", pack("d", value))
        return float
    if not isinstance(value, int | np.integer | np.bool_):
        raise TypeError(f"A compiled function cannot take a {type(value).__name__}.")
    words.append(int(value))
    return bool if isinstance(value, bool | np.bool_) else int
