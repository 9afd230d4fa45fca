"""The routines that take a pair from its sums to its score and sort key."""

from math import inf, nan
from typing import Any

from llvmlite import ir

from sqlsim.kernel.arithmetic import Arithmetic
from sqlsim.kernel.library import (
    DOUBLE,
    INTEGER,
    NUMBER,
    Library,
    load_row,
    pack,
    repeat,
    rows,
    store_row,
)
from sqlsim.kernel.recipe import Recipe
from sqlsim.kernel.syntax import Tree
from sqlsim.kernel.traits import named

WIDTH = 4  # pairs scored at once; each output needs this much room to spare
LARGEST_SCORE = 1e300  # as in the scores stage


def define_scores(library: Library, recipe: Recipe, slots: int) -> None:
    """Write the score, the reverse score and n with each of `others`, and clear their sums."""
    vector = ir.VectorType(DOUBLE, WIDTH)
    inputs = [INTEGER, NUMBER.as_pointer(), INTEGER, rows(slots), rows(len(recipe.traits))]
    emit, (entity, others, count, sums, traits, *outputs) = library.define(
        "scores", *inputs, *[DOUBLE.as_pointer()] * 3
    )
    math = Arithmetic(emit, vector)
    own = _gather(emit, traits, [entity] * WIDTH)
    with repeat(emit, count, WIDTH) as i:
        lanes = [emit.add(i, INTEGER(lane)) for lane in range(WIDTH)]
        lanes = [emit.select(emit.icmp_signed("<", lane, count), lane, i) for lane in lanes]
        chosen = [emit.zext(emit.load(emit.gep(others, [lane])), INTEGER) for lane in lanes]
        theirs = _gather(emit, traits, chosen)
        n, *totals = _gather(emit, sums, chosen)
        forward = dict(zip(dict(recipe.terms), totals, strict=False))
        backward = {name: forward[mirror] for name, mirror in recipe.mirrors}
        score = _score(math, recipe, {"n": n, **forward}, own, theirs)
        reverse = _score(math, recipe, {"n": n, **backward}, theirs, own)
        for output, result in zip(outputs, (score, reverse, n), strict=True):
            emit.store(result, emit.bitcast(emit.gep(output, [i]), vector.as_pointer()), align=8)
        for other in chosen:
            store_row(emit, sums, other, [DOUBLE(0)] * slots)
    emit.ret(count)


def define_sort_keys(library: Library, sort_key: Tree) -> None:
    """Write the sort key of each score. It is never NaN, so that the order is total."""
    emit, (scores, keys, count) = library.define("sort_keys", rows(1), rows(1), INTEGER)
    math = Arithmetic(emit, DOUBLE)
    with repeat(emit, count) as i:
        key = math.evaluate(sort_key, math.scope({"score": load_row(emit, scores, i)[0]}))
        store_row(emit, keys, i, [math.intrinsic("maxnum", key.number, DOUBLE(-inf))])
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


def _gather(emit: Any, array: Any, chosen: list[Any]) -> list[Any]:
    """Each column of the chosen rows, as a vector."""
    columns = zip(*(load_row(emit, array, row) for row in chosen), strict=True)
    return [pack(emit, column) for column in columns]
