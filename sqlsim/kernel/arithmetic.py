"""Trees of scalar SQL as LLVM instructions, with DuckDB's rules for NULL and NaN.

The instructions have no branches, so the same tree serves one number or a vector of them.
"""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

from llvmlite import ir

from sqlsim.kernel.syntax import Call, Tree

INSTRUCTIONS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
INTRINSICS = {"abs": "fabs", "ln": "log", "power": "pow"}  # the others share their SQL names


class Value(NamedTuple):
    """A number and whether it is NULL. Truths are the numbers 0 and 1."""

    number: Any
    null: Any


class Arithmetic:
    """Emits instructions on `real`, which is a floating-point type or a vector of one."""

    def __init__(self, emit: Any, real: Any) -> None:
        self.emit = emit
        self.real = real
        zero = self.real(0.0)
        self.false = emit.fcmp_ordered("!=", zero, zero)

    def scope(self, numbers: Mapping[str, Any]) -> dict[str, Value]:
        return {name: self._known(number) for name, number in numbers.items()}

    def _known(self, number: Any) -> Value:
        return Value(number, self.false)

    def evaluate(self, tree: Tree, scope: Mapping[str, Value]) -> Value:
        if isinstance(tree, Call):
            return self._apply(tree.operator, [self.evaluate(a, scope) for a in tree.arguments])
        if isinstance(tree, str):
            return scope[tree]
        if tree is None:
            return Value(self.real(0.0), self.emit.not_(self.false))
        return self._known(self.real(tree))

    def _apply(self, operator: str, values: list[Value]) -> Value:
        """The operators that treat NULL in a way of their own."""
        emit, first = self.emit, values[0]
        match operator:
            case "if":
                return self._choose(self._holds(first), values[1], values[2])
            case "is null":
                return self._known(self._truth(first.null))
            case "is not null":
                return self._known(self._truth(emit.not_(first.null)))
            case "coalesce":
                return reduce(lambda a, b: self._choose(a.null, b, a), values)
            case "nullif":
                equal = self._holds(self._apply("=", values))
                return Value(first.number, emit.or_(first.null, equal))
            case "least" | "greatest":
                better = "<" if operator == "least" else ">"
                return reduce(lambda a, b: self._better(better, a, b), values)
            case "between":
                ends = [self._apply(">=", values[:2]), self._apply("<=", values[::2])]
                return self._apply("and", ends)
            case "and":
                negated = [self._apply("not", [value]) for value in values]
                return self._apply("not", [self._apply("or", negated)])
            case "or":
                holds = reduce(emit.or_, map(self._holds, values))
                return Value(self._truth(holds), emit.and_(emit.not_(holds), self._null(values)))
        return Value(self._compute(operator, [v.number for v in values]), self._null(values))

    def _compute(self, operator: str, numbers: list[Any]) -> Any:
        """The operators that are NULL whenever an argument is."""
        emit, zero = self.emit, self.real(0.0)
        match operator, numbers:
            case "-", [a]:
                return emit.fneg(a)
            case "+" | "-" | "*" | "/", [a, b]:
                return getattr(emit, INSTRUCTIONS[operator])(a, b)
            case "not", [a]:
                return self._truth(emit.fcmp_ordered("==", a, zero))
            case "sign", [a]:
                return emit.fsub(*(self._truth(emit.fcmp_ordered(way, a, zero)) for way in "><"))
            case "<" | ">" | "=" | "<>" | "<=" | ">=", [a, b]:
                return self._truth(self._compare(operator, a, b))
        return self.intrinsic(INTRINSICS.get(operator, operator), *numbers)

    def intrinsic(self, name: str, *numbers: Any) -> Any:
        lanes = f"v{self.real.count}" if isinstance(self.real, ir.VectorType) else ""
        kind = getattr(self.real, "element", self.real).intrinsic_name
        signature = ir.FunctionType(self.real, [self.real] * len(numbers))
        function = self.emit.module.declare_intrinsic(f"llvm.{name}.{lanes}{kind}", (), signature)
        return self.emit.call(function, numbers)

    def _compare(self, operator: str, a: Any, b: Any) -> Any:
        """In DuckDB, NaN equals itself and is above every number."""
        emit = self.emit
        below = emit.and_(emit.fcmp_unordered("<", a, b), emit.fcmp_ordered("ord", a, a))
        above = emit.and_(emit.fcmp_unordered(">", a, b), emit.fcmp_ordered("ord", b, b))
        differs = emit.or_(below, above)
        direct = {"<": below, ">": above, "<>": differs}
        opposite = {">=": below, "<=": above, "=": differs}
        return direct[operator] if operator in direct else emit.not_(opposite[operator])

    def _better(self, comparison: str, a: Value, b: Value) -> Value:
        wins = self._holds(self._apply(comparison, [b, a]))
        return self._choose(self.emit.or_(a.null, wins), b, a)

    def _choose(self, condition: Any, then: Value, otherwise: Value) -> Value:
        pairs = zip(then, otherwise, strict=True)
        return Value(*(self.emit.select(condition, a, b) for a, b in pairs))

    def _holds(self, value: Value) -> Any:
        nonzero = self.emit.fcmp_unordered("!=", value.number, self.real(0.0))
        return self.emit.and_(nonzero, self.emit.not_(value.null))

    def _truth(self, condition: Any) -> Any:
        return self.emit.select(condition, self.real(1.0), self.real(0.0))

    def _null(self, values: list[Value]) -> Any:
        return reduce(self.emit.or_, (value.null for value in values))
