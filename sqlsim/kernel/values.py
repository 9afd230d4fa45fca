"""Turn a matrix's ratings into a metric's values, where they lie."""

from functools import partial
from typing import Any

import numpy as np

from sqlsim.kernel.arithmetic import Arithmetic
from sqlsim.kernel.library import (
    DOUBLE,
    INTEGER,
    NUMBER,
    Library,
    linked,
    load_row,
    repeat,
    rows,
    variable,
)
from sqlsim.kernel.lists import ENTRIES, Lists, load_entry
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.native import at, call, compiled
from sqlsim.kernel.recipe import ValueRecipe
from sqlsim.kernel.syntax import unsupported
from sqlsim.kernel.threads import run, sliced
from sqlsim.kernel.traits import named, tabulate

LARGEST_VALUE = 1e150  # as in the values stage


def revalue(matrix: Matrix, recipe: ValueRecipe) -> None:
    """Raises Unsupported, and spoils the matrix, when a value is undefined."""
    if recipe.value == "rating":
        return
    entities, raters = matrix.entities, matrix.raters
    x = tabulate(recipe.entity_traits, len(entities), partial(matrix.statistic, entities))
    y = tabulate(recipe.rater_traits, len(raters), partial(matrix.statistic, raters))
    code = linked(_define, recipe)
    work = partial(_revalue, code.address("values"), matrix.by_entity, x, y)
    if any(run(matrix.threads, list(sliced(work, np.arange(len(entities)), entities.counts)))):
        raise unsupported("an undefined value")


def _define(library: Library, recipe: ValueRecipe) -> None:
    """A routine that rewrites one entity's entries, and counts those that are undefined."""
    traits = rows(len(recipe.entity_traits)), rows(len(recipe.rater_traits))
    emit, (entity, entries, count, x, y) = library.define(
        "values", INTEGER, ENTRIES, INTEGER, *traits
    )
    math, undefined = Arithmetic(emit, DOUBLE), variable(emit, INTEGER(0))
    own = load_row(emit, x, entity)
    with repeat(emit, count) as i:
        rater, rating = load_entry(emit, entries, i)
        scope = math.scope({"rating": rating, **named(own, load_row(emit, y, rater))})
        value, null = math.evaluate(recipe.value, scope)
        emit.store(value, emit.gep(entries, [i, NUMBER(1)]), align=4)
        huge = emit.fcmp_unordered(">=", math.intrinsic("fabs", value), DOUBLE(LARGEST_VALUE))
        emit.store(
            emit.add(emit.load(undefined), emit.zext(emit.or_(null, huge), INTEGER)), undefined
        )
    emit.ret(emit.load(undefined))


@compiled
def _revalue(routine: int, by_entity: Lists, x: Any, y: Any, entities: Any) -> int:
    starts, entries = by_entity
    undefined = 0
    for entity in entities:
        start, count = starts[entity], starts[entity + 1] - starts[entity]
        undefined += call(routine, (entity, at(entries, start), count, at(x, 0), at(y, 0)))
    return undefined
