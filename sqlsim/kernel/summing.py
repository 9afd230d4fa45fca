"""The innermost loops of the join, with a formula's terms compiled into them.

A pair's running sums are one row of doubles: n, the sum of each term and, when values are shifted,
the first x and y that the pair met. Products and sums are never fused, so they round as SQL's do.
"""

from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from sqlsim.kernel.arithmetic import Arithmetic
from sqlsim.kernel.emitter import DOUBLE, ENTRIES, INTEGER, NUMBER, Emitter, prefetch, rows
from sqlsim.kernel.native import AHEAD, CACHE_LINE
from sqlsim.kernel.syntax import Tree

TILE_BYTES = 128  # for each rater: few enough lanes for their sums to stay in registers
ABSENT = -0.0  # in a tile. Its bits tell it from a value of 0


@dataclass(frozen=True)
class Summing:
    terms: tuple[Tree, ...]
    narrow: bool  # tiles hold and sum 4-byte floats
    shifted: bool  # each pair's x and y are measured from its first

    @property
    def lanes(self) -> int:
        """Entities in a tile."""
        return TILE_BYTES // (4 if self.narrow else 8)

    @property
    def slots(self) -> int:
        """Doubles in a pair's row of sums."""
        return 1 + len(self.terms) + 2 * self.shifted

    def define_add_tile(self, module: Any) -> None:
        """Write the sums of one entity's ratings with each entity of a tile."""
        lanes, real = self.lanes, ir.FloatType() if self.narrow else DOUBLE
        vector, whole = ir.VectorType(real, lanes), NUMBER if self.narrow else INTEGER
        bits, doubles = ir.VectorType(whole, lanes), ir.VectorType(DOUBLE, lanes)
        emit = Emitter(module, "add_tile", ENTRIES, INTEGER, vector.as_pointer(), rows(self.slots))
        entries, count, tile, sums = emit.arguments
        math, zero = Arithmetic(emit, vector), vector(0.0)
        absences = emit.variable(bits(0))
        totals = [emit.variable(zero) for _ in range(self.slots - 1)]

        def overlap(ratings: Any) -> Any:
            return emit.sub(emit.pack([emit.trunc(ratings, whole)] * lanes), emit.load(absences))

        with emit.repeat(count) as i:
            soon, _ = emit.load_entry(entries, emit.add(i, INTEGER(AHEAD)))
            address = emit.ptrtoint(emit.gep(tile, [soon]), INTEGER)
            for line in range(0, TILE_BYTES, CACHE_LINE):
                prefetch(emit, emit.add(address, INTEGER(line)))
            rater, x = emit.load_entry(entries, i)
            xs = emit.pack([emit.fptrunc(x, real)] * lanes)
            ys = emit.load(emit.gep(tile, [rater]), align=CACHE_LINE)
            absent = emit.icmp_signed("==", *(emit.bitcast(v, bits) for v in (ys, vector(ABSENT))))
            before = [emit.load(total) for total in totals]
            steps = self._steps(math, emit.icmp_signed("==", overlap(i), bits(0)), before, xs, ys)
            for total, old, step in zip(totals, before, steps, strict=True):
                emit.store(emit.fadd(old, emit.select(absent, zero, step)), total)
            emit.count(absences, absent)
        n = emit.sitofp(emit.trunc(overlap(count), ir.VectorType(NUMBER, lanes)), doubles)
        columns = [n, *(emit.fpext(emit.load(total), doubles) for total in totals)]
        for lane, row in enumerate(zip(*(emit.unpack(each) for each in columns), strict=True)):
            emit.store_row(sums, INTEGER(lane), row)
        emit.ret(count)

    def define_add_earlier(self, module: Any) -> None:
        """Add one rater's part to the sums with each entity that they list before `entity`."""
        emit = Emitter(module, "add_earlier", ENTRIES, INTEGER, DOUBLE, rows(self.slots))
        entries, entity, x, sums = emit.arguments
        with emit.loop(
            lambda i: emit.icmp_signed("<", emit.load_entry(entries, i)[0], entity)
        ) as i:
            self._add(emit, sums, x, *emit.load_entry(entries, i))
        emit.ret(entity)

    def define_add_all(self, module: Any) -> None:
        """Add one rater's part to the sums with all their entities; list and count those new."""
        emit = Emitter(
            module, "add_all", ENTRIES, INTEGER, DOUBLE, rows(self.slots), NUMBER.as_pointer()
        )
        entries, count, x, sums, met = emit.arguments
        found = emit.variable(INTEGER(0))
        with emit.repeat(count) as i:
            other, y = emit.load_entry(entries, i)
            is_new = self._add(emit, sums, x, other, y)
            emit.store(emit.trunc(other, NUMBER), emit.gep(met, [emit.load(found)]))
            emit.count(found, is_new)
        emit.ret(emit.load(found))

    def _add(self, emit: Emitter, sums: Any, x: Any, other: Any, y: Any) -> Any:
        """Add to a whole row of sums at once. Returns whether it was empty."""
        row = emit.bitcast(emit.gep(sums, [other]), ir.VectorType(DOUBLE, self.slots).as_pointer())
        old = emit.load(row, align=8)
        n, *before = emit.unpack(old)
        is_first = emit.fcmp_unordered("==", n, DOUBLE(0))
        steps = self._steps(Arithmetic(emit, DOUBLE), is_first, before, x, y)
        emit.store(emit.fadd(old, emit.pack([DOUBLE(1), *steps])), row, align=8)
        return is_first

    def _steps(self, math: Arithmetic, is_first: Any, sums: list[Any], x: Any, y: Any) -> list[Any]:
        """What one shared rater adds to each of a pair's sums after n."""
        emit, origin = math.emit, []
        if self.shifted:
            origin = [emit.select(is_first, value, math.real(0.0)) for value in (x, y)]
            x = emit.fsub(x, emit.fadd(sums[-2], origin[0]))
            y = emit.fsub(y, emit.fadd(sums[-1], origin[1]))
        scope = math.scope({"x": x, "y": y})
        return [*(math.evaluate(term, scope).number for term in self.terms), *origin]
