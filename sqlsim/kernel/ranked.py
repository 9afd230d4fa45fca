"""The join for values that depend on their rank in a pair's overlap, as Spearman's do.

One entity's joined rows are grouped by neighbour, and each group is ranked and then summed. A
value is held as its level, which is its place among the distinct values, so nothing is sorted.
"""

from typing import Any, NamedTuple

import numpy as np

from sqlsim.kernel import rowwise
from sqlsim.kernel.arithmetic import Arithmetic
from sqlsim.kernel.emitter import DOUBLE, INTEGER, Emitter, linked, rows
from sqlsim.kernel.join import Job, Join, Output, Scratch, score_pairs, write_best
from sqlsim.kernel.native import at, call, compiled, helper
from sqlsim.kernel.recipe import RANKED, Recipe
from sqlsim.kernel.threads import PerThread

JOINED_ROW_COST = 20  # in those of a plain join


class Levels(NamedTuple):
    add: int  # the routine that sums a group
    values: Any  # distinct and ascending
    by_entity: Any  # the level of each entry
    by_rater: Any


class Groups(NamedTuple):
    """What each thread has to itself, besides a scratch."""

    ends: Any  # of each neighbour's rows; all zero between entities
    levels: Any  # of x and y, in each joined row
    ranked: Any  # for x and y, the RANKED of each row of one group
    counts: Any  # at each level, alone and as a Fenwick tree; all zero between groups


def top(job: Job, entities: Any, recipe: Recipe) -> list[Any]:
    """Batches of the entities' rows."""
    matrix, axis, code = job.matrix, job.matrix.entities, linked(_define, recipe)
    columns = [lists.entries["value"] for lists in (matrix.by_entity, matrix.by_rater)]
    values = np.unique(columns[0])
    places = (values.searchsorted(each).astype("i4") for each in columns)
    levels = Levels(code.address("add"), values, *places)
    groups = PerThread(
        lambda: Groups(
            np.zeros(len(axis), "i8"),
            np.empty((2, matrix.size), "i4"),  # an entity meets each rating at most once
            np.empty((2, axis.counts.max(initial=1), len(RANKED))),
            np.zeros((2, len(values) + 1), "i4"),
        )
    )
    return rowwise.top(
        job, entities, lambda *rest: _rank(levels, groups.mine(), *rest), JOINED_ROW_COST
    )


def _define(module: Any, recipe: Recipe) -> None:
    """A routine that writes one group's row of sums."""
    table = rows(len(RANKED))
    emit = Emitter(module, "add", table, table, INTEGER, DOUBLE.as_pointer())
    xs, ys, count, sums = emit.arguments
    math = Arithmetic(emit, DOUBLE)
    terms = [1.0, *(term for _, term in recipe.terms)]
    totals = [emit.variable(DOUBLE(0)) for _ in terms]
    with emit.repeat(count) as i:
        sides = (dict(zip(RANKED, emit.load_row(side, i), strict=True)) for side in (xs, ys))
        x, y = (math.evaluate(recipe.pair_value, math.scope(side)) for side in sides)
        for term, total in zip(terms, totals, strict=True):
            step = math.evaluate(term, {"x": x, "y": y}).number
            emit.store(emit.fadd(emit.load(total), step), total)
    for slot, total in enumerate(totals):
        emit.store(emit.load(total), emit.gep(sums, [INTEGER(slot)]))
    emit.ret(count)


@compiled
def _rank(
    levels: Levels, groups: Groups, join: Join, scratch: Scratch, entities: Any, rows: Output
) -> int:
    xs, ys = groups.ranked[0], groups.ranked[1]
    end = 0
    for entity in entities:
        count, start = _group(join, levels, entity, scratch.others, groups), 0
        for other in scratch.others[:count]:
            stop, groups.ends[other] = groups.ends[other], 0
            if other != entity:
                _place(groups.levels[0], start, stop, levels.values, groups.counts, xs)
                _place(groups.levels[1], start, stop, levels.values, groups.counts, ys)
                call(levels.add, (at(xs, 0), at(ys, 0), stop - start, at(scratch.sums, other)))
            start = stop
        score_pairs(join, scratch, entity, 0, count)
        end = write_best(join, scratch, entity, count, rows, end)
    return end


@helper
def _group(join: Join, levels: Levels, entity: int, others: Any, groups: Groups) -> int:
    """A counting sort of the joined rows by neighbour. Lists and counts the neighbours."""
    (starts, entries), (rater_starts, rater_entries) = join.by_entity, join.by_rater
    ends, count, total = groups.ends, 0, 0
    for i in range(starts[entity], starts[entity + 1]):
        for j in range(rater_starts[entries[i].number], rater_starts[entries[i].number + 1]):
            other = others[count] = rater_entries[j].number
            count += ends[other] == 0
            ends[other] += 1
    for other in others[:count]:
        ends[other], total = total, total + ends[other]
    for i in range(starts[entity], starts[entity + 1]):
        for j in range(rater_starts[entries[i].number], rater_starts[entries[i].number + 1]):
            other = rater_entries[j].number
            groups.levels[0, ends[other]] = levels.by_entity[i]
            groups.levels[1, ends[other]] = levels.by_rater[j]
            ends[other] += 1
    return count


@helper
def _place(levels: Any, start: int, stop: int, values: Any, counts: Any, ranked: Any) -> None:
    """Write each value of a group, with the first and last places that its tie takes."""
    for i in range(start, stop):
        _tally(counts, levels[i], 1)
    for i in range(start, stop):
        below, node = 0, levels[i]
        while node:
            below, node = below + counts[1, node], node & (node - 1)
        ranked[i - start, 0] = values[levels[i]]
        ranked[i - start, 1] = below + 1
        ranked[i - start, 2] = below + counts[0, levels[i]]
    for i in range(start, stop):
        _tally(counts, levels[i], -1)


@helper
def _tally(counts: Any, level: int, change: int) -> None:
    counts[0, level] += change
    node = level + 1
    while node < counts.shape[1]:
        counts[1, node] += change
        node += node & -node
