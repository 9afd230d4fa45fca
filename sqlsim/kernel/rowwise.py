"""The join for sparse data and for entities with few ratings: each is finished on its own.

Every pair is summed twice, but pairs that share nothing cost nothing, and a thread needs only
one shortlist.
"""

from functools import partial
from typing import Any

from sqlsim.kernel.join import (
    ROW_COST,
    Join,
    Output,
    Scratch,
    collect,
    look_ahead,
    new_scratch,
    score_pairs,
    write_best,
)
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.native import at, call, compiled
from sqlsim.kernel.program import Program
from sqlsim.kernel.threads import PerThread, Progress, run, sliced


def top(
    program: Program,
    matrix: Matrix,
    traits: Any,
    k: int,
    entities: Any,
    progress: Progress | None,
) -> list[Any]:
    """Batches of the best k rows of each of `entities`."""
    axis = matrix.entities
    join = Join(program.routines, matrix.by_entity, matrix.by_rater, traits, axis.places)
    scratches = PerThread(partial(new_scratch, program, len(axis), 1, k))

    def rank(part: Any) -> Any:
        write = partial(_rank, join, scratches.mine(), part)
        return collect(axis.sorted_ids, len(part) * k, write)

    costs = matrix.reach[entities] + k * ROW_COST
    return run(matrix.threads, list(sliced(rank, entities, costs)), progress)


@compiled
def _rank(join: Join, scratch: Scratch, entities: Any, rows: Output) -> int:
    starts, entries = join.by_entity
    rater_starts, rater_entries = join.by_rater
    sums, others = scratch.sums, scratch.others
    end = 0
    for entity in entities:
        count = 0
        for i in range(starts[entity], starts[entity + 1]):
            look_ahead(join.by_rater, entries, i)
            rater, x = entries[i].number, entries[i].value
            start, stop = rater_starts[rater], rater_starts[rater + 1]
            arguments = at(rater_entries, start), stop - start, x, at(sums, 0), at(others, count)
            count += call(join.routines.add_all, arguments)
        sums[entity, 0] = 0  # no overlap, and so no score, with itself
        score_pairs(join, scratch, entity, 0, count)
        end = write_best(join, scratch, entity, count, rows, end)
    return end
