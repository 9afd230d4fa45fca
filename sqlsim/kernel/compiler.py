"""The only use of Numba: from a Python function to an LLVM module that stands alone."""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable

from sqlsim.kernel import emitter, intrinsics, machine
from sqlsim.kernel.emitter import DOUBLE, INTEGER, NUMBER

# Nothing allocates, so arrays need no reference counts, which would cost more than the work.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
SCALARS = {bool: types.boolean, int: types.int64, float: types.float64}


def entry_module(function: Callable[..., Any], kinds: Any, fastmath: bool) -> Any:
    """Its one public function, `entry`, takes a frame as `native` lays it out."""
    while intrinsics.HELPERS:
        register_jitable(**OPTIONS)(intrinsics.HELPERS.pop())
    # The other fast-math flags would assume that there is no NaN or infinity.
    flags = {"reassoc", "contract", "nsz", "arcp"} if fastmath else False
    jitted = numba.njit(no_cpython_wrapper=True, fastmath=flags, **OPTIONS)(function)
    jitted.compile(tuple(_type(kinds)))
    [result] = jitted.overloads.values()
    module = llvm.parse_assembly(result.library.get_llvm_str())
    module.link_in(llvm.parse_assembly(str(_entry(result))))
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name != "entry":
            each.linkage = "internal"
    pruning = llvm.create_new_module_pass_manager()
    pruning.add_global_dead_code_eliminate_pass()
    pruning.run(module, machine.passes(0))
    for each in (*module.functions, *module.global_variables):
        # A name that a later process cannot find would end that process.
        if each.is_declaration and not _is_everywhere(each.name):
            raise TypeError(f"{function.__qualname__} needs {each.name}, of Numba's runtime.")
    return module


def _is_everywhere(name: str) -> bool:
    return name.startswith("llvm.") or hasattr(math, name) or hasattr(math, name.removesuffix("f"))


def _type(kind: Any) -> Any:
    if kind in SCALARS:
        return SCALARS[kind]
    container, *parts = kind
    if container is np.ndarray:
        dtype, dimensions, contiguous = parts
        return types.Array(numba.from_dtype(dtype), dimensions, "C" if contiguous else "A")
    return types.BaseTuple.from_types(list(map(_type, parts)), container)


def _entry(result: Any) -> Any:
    context, signature = result.target_context, result.signature
    module = context.create_module("entry")
    entry = ir.Function(module, ir.FunctionType(NUMBER, [INTEGER.as_pointer()]), "entry")
    emit, [frame] = ir.IRBuilder(entry.append_basic_block()), entry.args
    words = (emit.load(emit.gep(frame, [INTEGER(place)])) for place in count(1))
    arguments = [_read(context, emit, each, words) for each in signature.args]
    function, returns = context.declare_function(module, result.fndesc), signature.return_type
    status, value = context.call_conv.call_function(
        emit, function, returns, signature.args, arguments
    )
    if isinstance(returns, types.Float):
        raise TypeError("A compiled function cannot return a float.")
    if returns != types.none:
        emit.store(context.cast(emit, value, returns, types.int64), frame)
    emit.ret(emit.zext(status.is_error, NUMBER))
    return module


def _read(context: Any, emit: Any, type_: Any, words: Iterator[Any]) -> Any:
    """The next value in a frame."""
    if isinstance(type_, types.BaseTuple):
        return context.make_tuple(emit, type_, [_read(context, emit, t, words) for t in type_])
    if isinstance(type_, types.Array):
        array = context.make_array(type_)(context, emit)
        data = emit.inttoptr(next(words), array.data.type)
        shape, strides = ([next(words) for _ in range(type_.ndim)] for _ in range(2))
        size = context.get_abi_sizeof(context.get_data_type(type_.dtype))
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return array._getvalue()
    if type_ == types.float64:
        return emit.bitcast(next(words), DOUBLE)
    return emit.trunc(next(words), context.get_value_type(type_))


type_callable(intrinsics.at)(lambda _: lambda array, row: types.int64(array, types.int64))
type_callable(intrinsics.call)(lambda _: lambda address, given: types.int64(types.int64, given))
type_callable(intrinsics.prefetch)(lambda _: lambda address: types.void(types.int64))


def _at(context: Any, emit: Any, signature: Any, values: Any) -> Any:
    view = context.make_array(signature.args[0])(context, emit, values[0])
    offset = emit.mul(values[1], emit.extract_value(view.strides, 0))
    return emit.add(emit.ptrtoint(view.data, INTEGER), offset)


def _call(context: Any, emit: Any, signature: Any, values: Any) -> Any:
    given = zip(cgutils.unpack_tuple(emit, values[1]), signature.args[1], strict=True)
    widened = [
        context.cast(emit, value, kind, kind if kind == types.float64 else types.int64)
        for value, kind in given
    ]
    routine = ir.FunctionType(INTEGER, [value.type for value in widened])
    return emit.call(emit.inttoptr(values[0], routine.as_pointer()), widened)


def _prefetch(context: Any, emit: Any, _: Any, values: Any) -> Any:
    emitter.prefetch(emit, values[0])
    return context.get_dummy_value()


lower_builtin(intrinsics.at, types.Array, types.int64)(_at)
lower_builtin(intrinsics.call, types.int64, types.BaseTuple)(_call)
lower_builtin(intrinsics.prefetch, types.int64)(_prefetch)
