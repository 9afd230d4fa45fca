"""The parts of a formula that depend on one entity, or one rater, and so are computed once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sqlsim.kernel.arithmetic import Arithmetic
from sqlsim.kernel.library import (
    DOUBLE,
    INTEGER,
    Library,
    linked,
    load_row,
    repeat,
    rows,
    store_row,
)
from sqlsim.kernel.native import at, call, compiled
from sqlsim.kernel.syntax import Tree, names


def tabulate(trees: tuple[Tree, ...], size: int, statistic: Callable[[str], Any]) -> Any:
    """A row of traits for each of `size` ids. `statistic` gives a name's column, or its number."""
    traits = np.empty((size, len(trees)))
    if trees and size:
        wanted = tuple(sorted(set().union(*map(names, trees))))
        code = linked(_define, trees, wanted)
        statistics = np.empty((size, len(wanted)))
        for column, name in enumerate(wanted):
            statistics[:, column] = statistic(name)
        _fill(code.address("traits"), statistics, traits)
    return traits


def named(x: list[Any], y: list[Any]) -> dict[str, Any]:
    """Both sides' traits, under the names that a recipe gives them."""
    return {f"{side} {i}": t for side, each in (("x", x), ("y", y)) for i, t in enumerate(each)}


def _define(library: Library, trees: tuple[Tree, ...], wanted: tuple[str, ...]) -> None:
    emit, (statistics, traits, count) = library.define(
        "traits", rows(len(wanted)), rows(len(trees)), INTEGER
    )
    math = Arithmetic(emit, DOUBLE)
    with repeat(emit, count) as i:
        scope = math.scope(dict(zip(wanted, load_row(emit, statistics, i), strict=True)))
        store_row(emit, traits, i, [math.evaluate(tree, scope).number for tree in trees])
    emit.ret(count)


@compiled
def _fill(routine: int, statistics: Any, traits: Any) -> None:
    call(routine, (at(statistics, 0), at(traits, 0), len(traits)))
