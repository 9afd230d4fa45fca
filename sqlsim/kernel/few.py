"""The join for a few entities that reach most of the data, as in a refresh.

They are laid out in tiles, and every entity's ratings stream past. So the ratings are never listed
by rater, which alone would take as long as several tiles.
"""

from collections.abc import Iterator
from functools import partial
from math import ceil, inf
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsim.kernel.join import (
    FORWARD,
    MEMORY,
    OVERLAP,
    REVERSE,
    ROW_COST,
    Desk,
    Join,
    Rows,
    collect,
    new_desk,
    score_pairs,
    write_best,
)
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.native import at, call, compiled
from sqlsim.kernel.program import Program
from sqlsim.kernel.summing import TILE_BYTES
from sqlsim.kernel.threads import PerThread, run, sliced
from sqlsim.kernel.tiles import TILE_COST, lay_out, new_tile

PAIR_COST = 5  # of scoring a pair, or of clearing a rater's row of a tile, in joined rows


def extra_cost(matrix: Matrix, lanes: int, entities: Any) -> float:
    """Beyond that of joining row by row, once the ratings are listed by rater. May be negative."""
    pairs, raters = lanes * len(matrix.entities), len(matrix.raters)
    if not len(entities) or 3 * 8 * pairs + TILE_BYTES * raters > MEMORY:
        return inf
    tiles = ceil(len(entities) / lanes) * (TILE_COST * matrix.size + PAIR_COST * (pairs + raters))
    return float(tiles - matrix.reach[entities].sum())


def ranked(
    program: Program, matrix: Matrix, traits: Any, k: int, entities: Any
) -> Iterator[tuple[list[Any], Any, Any]]:
    """For each tile: batches of its entities' best k rows, those entities, and all their scores."""
    axis, lanes, size = matrix.entities, program.summing.lanes, len(matrix.entities)
    # A tile's entities are scored under spare numbers, past the last, where their sums land.
    traits = np.concatenate([traits, np.empty((lanes, traits.shape[1]))])
    join = Join(program.routines, matrix.by_entity, matrix.by_entity, traits, axis.places)
    desks = PerThread(partial(new_desk, program, size + lanes, 1, k))
    tile, scores = new_tile(len(matrix.raters), lanes), np.empty((lanes, 3, size))

    def stream(address: int, width: int, part: Any) -> None:
        _stream(join, desks.mine(), address, part, scores[:width])

    def rank(group: Any, some: Any) -> Any:
        write = partial(_rank, join, desks.mine(), scores, group, some)
        return collect(axis.sorted_ids, len(some) * k, write)

    for group in np.split(entities, range(lanes, len(entities), lanes)):
        used = np.arange(len(group))
        traits[size + used] = traits[group]
        streaming = partial(stream, lay_out(matrix.by_entity, group, tile), len(group))
        costs = TILE_COST * axis.counts + PAIR_COST * lanes
        run(matrix.threads, list(sliced(streaming, np.arange(size), costs)))
        scores[used, :, group] = np.nan  # each with itself
        ranking = sliced(partial(rank, group), used, np.full(len(group), size + k * ROW_COST))
        yield run(matrix.threads, list(ranking)), group, scores[: len(group)]


def incoming(ids: Any, group: Any, scores: Any) -> Any:
    """From a tile's scores, every row whose neighbour is one of its entities."""
    lanes, others = np.nonzero(~np.isnan(scores[:, REVERSE]))
    return pa.record_batch(
        {
            "id": ids.take(others),
            "neighbour_id": ids.take(group[lanes]),
            "score": scores[lanes, REVERSE, others],
            "overlap": scores[lanes, OVERLAP, others].astype(np.int32),
        }
    )


@compiled
def _stream(join: Join, desk: Desk, tile: int, others: Any, scores: Any) -> None:
    """Fill in each lane's scores with `others`."""
    starts, entries = join.by_entity
    spare = len(starts) - 1
    for other in others:
        start, count = starts[other], starts[other + 1] - starts[other]
        call(join.routines.add_tile, (at(entries, start), count, tile, at(desk.sums, spare)))
        score_pairs(join, desk, other, spare, len(scores))
        for lane in range(len(scores)):
            scores[lane, FORWARD, other] = desk.scores[REVERSE, lane]
            scores[lane, REVERSE, other] = desk.scores[FORWARD, lane]
            scores[lane, OVERLAP, other] = desk.scores[OVERLAP, lane]


@compiled
def _rank(join: Join, desk: Desk, scores: Any, group: Any, lanes: Any, rows: Rows) -> int:
    end = 0
    for lane in lanes:
        end = write_best(
            join, desk, group[lane], scores[lane], FORWARD, len(join.places), rows, end
        )
    return end
