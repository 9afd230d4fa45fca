"""The join for data in which most pairs overlap: each is summed once and scored both ways.

Entities are numbered from the most popular. The head of that order is laid out in dense tiles, and
the ratings of every later entity are streamed against each tile, many lanes at a time. The tail
is too thin for that to pay, and is paired rater by rater.
"""

from functools import partial
from typing import Any

import numpy as np

from sqlsim.kernel.join import (
    FORWARD,
    MEMORY,
    OVERLAP,
    REVERSE,
    ROW_COST,
    Job,
    Join,
    Output,
    Scratch,
    collect,
    look_ahead,
    score_pairs,
    write_list,
)
from sqlsim.kernel.lists import transposed
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.native import at, call, compiled, helper
from sqlsim.kernel.shortlists import Shortlists, Sorter, append, new_sorter, prune, size_of, tie_of
from sqlsim.kernel.summing import ABSENT, TILE_BYTES
from sqlsim.kernel.threads import PerThread, Task, run, sliced

TILE_COST = 2.5  # of streaming one rating against a tile, in joined rows
CROWDED = 1.5  # joined rows for each possible pair, from which all pairs are worth a visit


def suits(matrix: Matrix, k: int) -> bool:
    entities = len(matrix.entities)
    fits = matrix.threads * entities * size_of(k) <= MEMORY
    return fits and matrix.joined_rows > CROWDED * entities**2


def top(job: Job) -> list[Any]:
    """Batches of every entity's rows."""
    matrix, k, lanes = job.matrix, job.k, job.program.summing.lanes
    axis, head, by_entity = matrix.entities, _head(matrix, lanes), matrix.by_entity
    join = job.join(transposed(by_entity, head, len(matrix.raters), matrix.threads))
    floors = np.full(len(axis), -np.inf)  # written without a lock: any thread's floor holds for all
    scratches = PerThread(partial(job.scratch, len(axis)))
    tiles = PerThread(partial(_new_tile, len(matrix.raters), lanes))

    def pair_with_tile(first: int) -> None:
        scratch, tile, stop = scratches.mine(), tiles.mine(), min(first + lanes, head)
        tile.fill(ABSENT)
        _pair_with_tile(join, scratch, floors, tile, first, stop)
        scratch.sums[first:stop] = 0

    def pair_with_earlier(part: Any) -> None:
        _pair_with_earlier(join, scratches.mine(), floors, part, head)

    def finish(part: Any) -> Any:
        lists, *others = (scratch.lists for scratch in scratches.made.values())
        sorter = new_sorter(k, join.routines.sort_keys)
        for other in others:
            _absorb(lists, other, sorter, floors, part)
        write = partial(_write, lists, sorter, join.places, part)
        return collect(axis.sorted_ids, len(part) * k, write)

    tail, starts = np.arange(head, len(axis)), by_entity.starts
    costs = axis.counts[tail] * (starts[tail] - starts[head]) * matrix.affinity + (tail - head)
    tasks = [
        Task(partial(pair_with_tile, first), TILE_COST * (matrix.size - starts[first]))
        for first in range(0, head, lanes)
    ]
    tasks += sliced(pair_with_earlier, tail, costs)
    # Floors rise late if the best neighbours come last, as they can in order of popularity.
    run(matrix.threads, [task for start in range(4) for task in tasks[start::4]], job.progress)
    endings = sliced(finish, axis.in_id_order, np.full(len(axis), k * ROW_COST))
    return run(matrix.threads, list(endings))


def _head(matrix: Matrix, lanes: int) -> int:
    """How many entities are popular enough for tiles."""
    if matrix.threads * len(matrix.raters) * TILE_BYTES > MEMORY:
        return 0
    rows_replaced = matrix.entities.counts[lanes // 2 :: lanes] * lanes * matrix.affinity
    return min(len(matrix.entities), lanes * int(np.count_nonzero(rows_replaced > TILE_COST)))


def _new_tile(raters: int, lanes: int) -> Any:
    """For each rater, a lane for each of a few entities' values. Rows start on cache lines."""
    room = np.empty((raters + 1) * TILE_BYTES, np.uint8)
    aligned = room[-room.ctypes.data % TILE_BYTES :][: raters * TILE_BYTES]
    return aligned.view(f"f{TILE_BYTES // lanes}").reshape(raters, lanes)


@compiled
def _pair_with_tile(
    join: Join, scratch: Scratch, floors: Any, tile: Any, first: int, stop: int
) -> None:
    starts, entries = join.by_entity
    for entity in range(first, stop):
        for entry in entries[starts[entity] : starts[entity + 1]]:
            tile[entry.number, entity - first] = entry.value + 0.0  # never ABSENT
    for entity in range(first + 1, len(starts) - 1):
        start, count = starts[entity], starts[entity + 1] - starts[entity]
        sums = at(scratch.sums, first)
        call(join.routines.add_tile, (at(entries, start), count, at(tile, 0), sums))
        _offer(join, scratch, floors, entity, first, min(stop, entity))


@compiled
def _pair_with_earlier(
    join: Join, scratch: Scratch, floors: Any, entities: Any, first: int
) -> None:
    starts, entries = join.by_entity
    for entity in entities:
        for i in range(starts[entity], starts[entity + 1]):
            look_ahead(join.by_rater, entries, i)
            listed = at(join.by_rater.entries, join.by_rater.starts[entries[i].number])
            call(join.routines.add_earlier, (listed, entity, entries[i].value, at(scratch.sums, 0)))
        _offer(join, scratch, floors, entity, first, entity)


@helper
def _offer(join: Join, scratch: Scratch, floors: Any, entity: int, first: int, stop: int) -> None:
    """Score the entity with those from `first` to `stop`, and offer each side to the other."""
    scores, lists, places = scratch.scores, scratch.lists, join.places
    score_pairs(join, scratch, entity, first, stop - first)
    for i in range(stop - first):
        other, score, reverse = first + i, scores[FORWARD, i], scores[REVERSE, i]
        if score >= floors[np.uint64(entity)] and append(
            lists, entity, score, tie_of(scores[OVERLAP, i], places[other])
        ):
            floors[entity] = max(prune(lists, entity, scratch.sorter), floors[entity])
        if reverse >= floors[np.uint64(other)] and append(
            lists, other, reverse, tie_of(scores[OVERLAP, i], places[entity])
        ):
            floors[other] = max(prune(lists, other, scratch.sorter), floors[other])


@compiled
def _absorb(
    lists: Shortlists, more: Shortlists, sorter: Sorter, floors: Any, entities: Any
) -> None:
    for entity in entities:
        for i in range(more.sizes[entity]):
            score = more.scores[entity, i]
            if score >= floors[entity] and append(lists, entity, score, more.ties[entity, i]):
                prune(lists, entity, sorter)


@compiled
def _write(lists: Shortlists, sorter: Sorter, places: Any, entities: Any, rows: Output) -> int:
    end = 0
    for entity in entities:
        prune(lists, entity, sorter)
        end = write_list(lists, entity, sorter, places[entity], rows, end)
    return end
