"""The kernel's use of Numba: how it compiles, and how its code reaches a formula's routines."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from sqlsim.kernel import library
from sqlsim.kernel.library import INTEGER

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing allocates, so arrays need no reference counts, which would cost more than the work.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
AHEAD = 16  # entries between asking for memory and using it
EDITION = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiled(function: Function) -> Function:
    """A function for Python to call. It releases the GIL, and is cached on disk if it can be."""
    # Numba notices a change to the function's own file, but not to those of its helpers.
    function.__qualname__ += f"_{EDITION:x}"
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, **OPTIONS)(function))
    except RuntimeError:  # no cache directory is writable
        return cast(Function, numba.njit(nogil=True, **OPTIONS)(function))


def helper(function: Function) -> Function:
    """A function for compiled ones to call."""
    return cast(Function, register_jitable(**OPTIONS)(function))


def _call(_: Any, address: Any, arguments: Any) -> Any:
    """Call a library's function with a tuple of arguments."""
    passed = [numba.float64 if kind == numba.float64 else numba.int64 for kind in arguments]

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given = zip(cgutils.unpack_tuple(builder, values[1]), arguments, passed, strict=True)
        widened = [context.cast(builder, *each) for each in given]
        signature = ir.FunctionType(INTEGER, [value.type for value in widened])
        return builder.call(builder.inttoptr(values[0], signature.as_pointer()), widened)

    return numba.int64(numba.int64, arguments), emit


def _at(_: Any, array: Any, row: Any) -> Any:
    """The address of a row of an array."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        offset = builder.mul(values[1], builder.extract_value(view.strides, 0))
        return builder.add(builder.ptrtoint(view.data, INTEGER), offset)

    return numba.int64(array, numba.int64), emit


def _prefetch(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        library.prefetch(builder, values[0])
        return context.get_dummy_value()

    return numba.void(numba.int64), emit


call, at, prefetch = map(intrinsic, (_call, _at, _prefetch))
