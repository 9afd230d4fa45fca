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
ENTRIES = ir.LiteralStructType([NUMBER, DOUBLE], packed=True).as_pointer()  # as in `lists`


@lru_cache(maxsize=256)
def linked(define: Callable[..., None], *parts: Any) -> machine.Code:
    """The routines that `define(module, *parts)` writes. The parts' repr keys the cache."""

    def make() -> Any:
        written, target, passes = ir.Module(), machine.target(), machine.passes(2)
        written.triple, written.data_layout = target.triple, str(target.target_data)
        define(written, *parts)
        module = llvm.parse_assembly(str(written))
        module.verify()
        passes.getModulePassManager().run(module, passes)
        return module

    return machine.Code(repr((define.__module__, define.__qualname__, parts)), make)


class Emitter(ir.IRBuilder):  # type: ignore[misc]
    """Writes one routine, which takes 8-byte integers, doubles and addresses."""

    def __init__(self, module: Any, name: str, *parameters: Any) -> None:
        passed = [INTEGER if kind.is_pointer else kind for kind in parameters]
        function = ir.Function(module, ir.FunctionType(INTEGER, passed), name)
        super().__init__(function.append_basic_block())
        self.arguments = [
            self.inttoptr(argument, kind) if kind.is_pointer else argument
            for argument, kind in zip(function.args, parameters, strict=True)
        ]

    def variable(self, value: Any) -> Any:
        """LLVM keeps it in a register only if it is declared in the function's first block."""
        with self.goto_entry_block():
            slot = self.alloca(value.type)
        self.store(value, slot)
        return slot

    def count(self, counter: Any, truth: Any) -> None:
        """Add 1 to a variable if `truth` holds."""
        self.store(self.add(self.load(counter), self.zext(truth, counter.type.pointee)), counter)

    @contextmanager
    def loop(self, goes_on: Callable[[Any], Any], step: int = 1) -> Iterator[Any]:
        """The body runs for i = 0, step, ... while `goes_on(i)`."""
        counter = self.variable(INTEGER(0))
        test, body, end = (self.append_basic_block() for _ in range(3))
        self.branch(test)
        self.position_at_end(test)
        i = self.load(counter)
        self.cbranch(goes_on(i), body, end)
        self.position_at_end(body)
        yield i
        self.store(self.add(i, INTEGER(step)), counter)
        self.branch(test)
        self.position_at_end(end)

    def repeat(self, count: Any, step: int = 1) -> Any:
        """The body runs for each i below `count`."""
        return self.loop(lambda i: self.icmp_signed("<", i, count), step)

    def load_entry(self, entries: Any, i: Any) -> tuple[Any, Any]:
        number, value = (self.load(self.gep(entries, [i, NUMBER(n)]), align=4) for n in (0, 1))
        return self.zext(number, INTEGER), value

    def load_row(self, array: Any, row: Any) -> list[Any]:
        columns = range(array.type.pointee.count)
        return [self.load(self.gep(array, [row, NUMBER(i)])) for i in columns]

    def store_row(self, array: Any, row: Any, numbers: Sequence[Any]) -> None:
        for i, number in enumerate(numbers):
            self.store(number, self.gep(array, [row, NUMBER(i)]))

    def pack(self, numbers: Sequence[Any]) -> Any:
        """The numbers as one vector."""
        vector = ir.VectorType(numbers[0].type, len(numbers))(ir.Undefined)
        for lane, number in enumerate(numbers):
            vector = self.insert_element(vector, number, NUMBER(lane))
        return vector

    def unpack(self, vector: Any) -> list[Any]:
        return [self.extract_element(vector, NUMBER(lane)) for lane in range(vector.type.count)]


def rows(width: int) -> Any:
    """The type of an array with `width` doubles in each row."""
    return ir.ArrayType(DOUBLE, width).as_pointer()


def prefetch(emit: Any, address: Any) -> None:
    """Start fetching memory that will soon be read. Any address is harmless."""
    flags = map(NUMBER, (0, 3, 1))  # a read, to be kept, of data
    arguments = [emit.inttoptr(address, ir.IntType(8).as_pointer()), *flags]
    signature = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
    emit.call(emit.module.declare_intrinsic("llvm.prefetch.p0", (), signature), arguments)
