"""A formula's routines: small functions written straight in LLVM's instructions.

A formula compiles this way in milliseconds, so the Numba code that calls it never changes.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from sqlsim.kernel import machine

INTEGER, NUMBER, DOUBLE = ir.IntType(64), ir.IntType(32), ir.DoubleType()
CACHE_LINE = 64


class Library:
    """Functions that take 8-byte integers, doubles and addresses, and return an integer."""

    def __init__(self) -> None:
        self.module = ir.Module()

    def define(self, name: str, *parameters: Any) -> tuple[Any, list[Any]]:
        """A builder for the function's body, and its arguments."""
        passed = [INTEGER if kind.is_pointer else kind for kind in parameters]
        function = ir.Function(self.module, ir.FunctionType(INTEGER, passed), name)
        emit = ir.IRBuilder(function.append_basic_block())
        return emit, [
            emit.inttoptr(argument, kind) if kind.is_pointer else argument
            for argument, kind in zip(function.args, parameters, strict=True)
        ]

    def optimised(self) -> Any:
        target = machine.target()
        self.module.triple, self.module.data_layout = target.triple, str(target.target_data)
        module = llvm.parse_assembly(str(self.module))
        module.verify()
        passes = machine.passes(2)
        passes.getModulePassManager().run(module, passes)
        return module


@lru_cache(maxsize=256)
def linked(define: Callable[..., None], *parts: Any) -> machine.Code:
    """The routines that `define(library, *parts)` writes. The parts' repr keys the cache."""

    def make() -> Any:
        library = Library()
        define(library, *parts)
        return library.optimised()

    return machine.Code(repr((define.__module__, define.__qualname__, parts)), make)


def variable(emit: Any, value: Any) -> Any:
    """LLVM keeps it in a register only if it is declared in the function's first block."""
    with emit.goto_entry_block():
        slot = emit.alloca(value.type)
    emit.store(value, slot)
    return slot


@contextmanager
def loop(emit: Any, goes_on: Callable[[Any], Any], step: int = 1) -> Iterator[Any]:
    """The body runs for i = 0, step, ... while `goes_on(i)`."""
    counter = variable(emit, INTEGER(0))
    test, body, end = (emit.append_basic_block() for _ in range(3))
    emit.branch(test)
    emit.position_at_end(test)
    i = emit.load(counter)
    emit.cbranch(goes_on(i), body, end)
    emit.position_at_end(body)
    yield i
    emit.store(emit.add(i, INTEGER(step)), counter)
    emit.branch(test)
    emit.position_at_end(end)


def repeat(emit: Any, count: Any, step: int = 1) -> Any:
    """The body runs for each i below `count`."""
    return loop(emit, lambda i: emit.icmp_signed("<", i, count), step)


def rows(width: int) -> Any:
    """The type of an array with `width` doubles in each row."""
    return ir.ArrayType(DOUBLE, width).as_pointer()


def load_row(emit: Any, array: Any, row: Any) -> list[Any]:
    return [emit.load(emit.gep(array, [row, NUMBER(i)])) for i in range(array.type.pointee.count)]


def store_row(emit: Any, array: Any, row: Any, numbers: Sequence[Any]) -> None:
    for i, number in enumerate(numbers):
        emit.store(number, emit.gep(array, [row, NUMBER(i)]))


def pack(emit: Any, numbers: Sequence[Any]) -> Any:
    """The numbers as one vector."""
    vector = ir.VectorType(numbers[0].type, len(numbers))(ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = emit.insert_element(vector, number, NUMBER(lane))
    return vector


def unpack(emit: Any, vector: Any) -> list[Any]:
    return [emit.extract_element(vector, NUMBER(lane)) for lane in range(vector.type.count)]


def prefetch(emit: Any, address: Any) -> None:
    """Start fetching memory that will soon be read. Any address is harmless."""
    flags = map(NUMBER, (0, 3, 1))  # a read, to be kept, of data
    arguments = [emit.inttoptr(address, ir.IntType(8).as_pointer()), *flags]
    signature = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
    emit.call(emit.module.declare_intrinsic("llvm.prefetch.p0", (), signature), arguments)
