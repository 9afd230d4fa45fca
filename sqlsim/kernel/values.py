"""What a formula computes before the join: each id's traits, and each rating's value.

A trait is a part of a formula that depends on one entity, or one rater, and so is computed once.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sqlsim.kernel.arithmetic import Arithmetic
from sqlsim.kernel.emitter import DOUBLE, ENTRIES, INTEGER, NUMBER, Emitter, linked, rows
from sqlsim.kernel.lists import Lists
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.native import at, call, compiled
from sqlsim.kernel.recipe import ValueRecipe, named
from sqlsim.kernel.syntax import Tree, names, unsupported
from sqlsim.kernel.threads import run, sliced

LARGEST_VALUE = 1e150  # as in the values stage


def tabulate(trees: tuple[Tree, ...], size: int, statistic: Callable[[str], Any]) -> Any:
    """A row of traits for each of `size` ids. `statistic` gives a name's column, or its number."""
    traits = np.empty((size, len(trees)))
    if trees and size:
        wanted = tuple(sorted(set().union(*map(names, trees))))
        code = linked(_define_traits, trees, wanted)
        statistics = np.empty((size, len(wanted)))
        for column, name in enumerate(wanted):
            statistics[:, column] = statistic(name)
        _fill(code.address("traits"), statistics, traits)
    return traits


def revalue(matrix: Matrix, recipe: ValueRecipe) -> None:
    """Turn ratings into values where they lie.

    Raises Unsupported, and spoils the matrix, when a value is undefined.
    """
    if recipe.value == "rating":
        return
    entities, raters = matrix.entities, matrix.raters
    x = tabulate(recipe.entity_traits, len(entities), partial(matrix.statistic, entities))
    y = tabulate(recipe.rater_traits, len(raters), partial(matrix.statistic, raters))
    code = linked(_define_values, recipe)
    work = partial(_revalue, code.address("values"), matrix.by_entity, x, y)
    if any(run(matrix.threads, list(sliced(work, np.arange(len(entities)), entities.counts)))):
        raise unsupported("an undefined value")
    matrix.of_values = matrix.survey()


def _define_traits(module: Any, trees: tuple[Tree, ...], wanted: tuple[str, ...]) -> None:
    emit = Emitter(module, "traits", rows(len(wanted)), rows(len(trees)), INTEGER)
    statistics, traits, count = emit.arguments
    math = Arithmetic(emit, DOUBLE)
    with emit.repeat(count) as i:
        scope = math.scope(dict(zip(wanted, emit.load_row(statistics, i), strict=True)))
        emit.store_row(traits, i, [math.evaluate(tree, scope).number for tree in trees])
    emit.ret(count)


def _define_values(module: Any, recipe: ValueRecipe) -> None:
    """A routine that rewrites one entity's entries, and counts those that are undefined."""
    traits = rows(len(recipe.entity_traits)), rows(len(recipe.rater_traits))
    emit = Emitter(module, "values", INTEGER, ENTRIES, INTEGER, *traits)
    entity, entries, count, x, y = emit.arguments
    math, undefined = Arithmetic(emit, DOUBLE), emit.variable(INTEGER(0))
    own = emit.load_row(x, entity)
    with emit.repeat(count) as i:
        rater, rating = emit.load_entry(entries, i)
        scope = math.scope({"rating": rating, **named(own, emit.load_row(y, rater))})
        value, null = math.evaluate(recipe.value, scope)
        emit.store(value, emit.gep(entries, [i, NUMBER(1)]), align=4)
        huge = emit.fcmp_unordered(">=", math.intrinsic("fabs", value), DOUBLE(LARGEST_VALUE))
        emit.count(undefined, emit.or_(null, huge))
    emit.ret(emit.load(undefined))


@compiled
def _revalue(routine: int, by_entity: Lists, x: Any, y: Any, entities: Any) -> int:
    starts, entries = by_entity
    undefined = 0
    for entity in entities:
        start, count = starts[entity], starts[entity + 1] - starts[entity]
        undefined += call(routine, (entity, at(entries, start), count, at(x, 0), at(y, 0)))
    return undefined


@compiled
def _fill(routine: int, statistics: Any, traits: Any) -> None:
    call(routine, (at(statistics, 0), at(traits, 0), len(traits)))
