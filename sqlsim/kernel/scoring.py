"""The routines that take a pair from its sums to its score and sort key."""

from math import inf, nan
from typing import Any

from llvmlite import ir

from sqlsim.kernel.arithmetic import Arithmetic
from sqlsim.kernel.emitter import DOUBLE, INTEGER, NUMBER, Emitter, rows
from sqlsim.kernel.recipe import Recipe, named
from sqlsim.kernel.syntax import Tree

WIDTH = 4  # pairs scored at once; each output needs this much room to spare
LARGEST_SCORE = 1e300  # as in the scores stage


def define_scores(module: Any, recipe: Recipe, slots: int) -> None:
    """Write the score, the reverse score and n with each of `others`, and clear their sums."""
    vector = ir.VectorType(DOUBLE, WIDTH)
    inputs = [INTEGER, NUMBER.as_pointer(), INTEGER, rows(slots), rows(len(recipe.traits))]
    emit = Emitter(module, "scores", *inputs, DOUBLE.as_pointer(), INTEGER)
    entity, others, count, sums, traits, out, stride = emit.arguments
    math = Arithmetic(emit, vector)
    own = _gather(emit, traits, [entity] * WIDTH)
    with emit.repeat(count, WIDTH) as i:
        lanes = [emit.add(i, INTEGER(lane)) for lane in range(WIDTH)]
        lanes = [emit.select(emit.icmp_signed("<", lane, count), lane, i) for lane in lanes]
        chosen = [emit.zext(emit.load(emit.gep(others, [lane])), INTEGER) for lane in lanes]
        theirs = _gather(emit, traits, chosen)
        n, *totals = _gather(emit, sums, chosen)
        forward = dict(zip(dict(recipe.terms), totals, strict=False))
        backward = {name: forward[mirror] for name, mirror in recipe.mirrors}
        score = _score(math, recipe, {"n": n, **forward}, own, theirs)
        reverse = _score(math, recipe, {"n": n, **backward}, theirs, own)
        for row, result in enumerate((score, reverse, n)):
            place = emit.gep(out, [emit.add(i, emit.mul(stride, INTEGER(row)))])
            emit.store(result, emit.bitcast(place, vector.as_pointer()), align=8)
        for other in chosen:
            emit.store_row(sums, other, [DOUBLE(0)] * slots)
    emit.ret(count)


def define_sort_keys(module: Any, sort_key: Tree) -> None:
    """Write the sort key of each score. It is never NaN, so that the order is total."""
    emit = Emitter(module, "sort_keys", rows(1), rows(1), INTEGER)
    scores, keys, count = emit.arguments
    math = Arithmetic(emit, DOUBLE)
    with emit.repeat(count) as i:
        key = math.evaluate(sort_key, math.scope({"score": emit.load_row(scores, i)[0]}))
        emit.store_row(keys, i, [math.intrinsic("maxnum", key.number, DOUBLE(-inf))])
    emit.ret(count)


def _score(math: Arithmetic, recipe: Recipe, sums: dict[str, Any], x: Any, y: Any) -> Any:
    """The score, or NaN when the pair has no row."""
    emit, real = math.emit, math.real
    scope = math.scope(sums | named(x, y))
    for name, step in recipe.steps:
        scope[name] = math.evaluate(step, scope)
    score, null = scope["score"]
    overlaps = emit.fcmp_ordered(">", sums["n"], real(0.0))
    finite = emit.fcmp_ordered("<", math.intrinsic("fabs", score), real(LARGEST_SCORE))
    return emit.select(emit.and_(emit.and_(overlaps, finite), emit.not_(null)), score, real(nan))


def _gather(emit: Emitter, array: Any, chosen: list[Any]) -> list[Any]:
    """Each column of the chosen rows, as a vector."""
    columns = zip(*(emit.load_row(array, row) for row in chosen), strict=True)
    return [emit.pack(column) for column in columns]
