"""The join for sparse data and for entities with few ratings: each is finished on its own.

Every pair is summed twice, but pairs that share nothing cost nothing, and a thread needs only
one shortlist.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from sqlsim.kernel.join import (
    ROW_COST,
    Job,
    Join,
    Output,
    Scratch,
    collect,
    look_ahead,
    score_pairs,
    write_best,
)
from sqlsim.kernel.native import at, call, compiled
from sqlsim.kernel.threads import PerThread, run, sliced


def top(job: Job, entities: Any, rank: Callable[..., int], cost: float = 1) -> list[Any]:
    """Batches of the entities' rows, as `rank` writes them at `cost` for each joined row."""
    matrix, join = job.matrix, job.join(job.matrix.by_rater)
    scratches = PerThread(partial(job.scratch, 1))

    def finish(part: Any) -> Any:
        write = partial(rank, join, scratches.mine(), part)
        return collect(matrix.entities.sorted_ids, len(part) * job.k, write)

    costs = matrix.reach[entities] * cost + job.k * ROW_COST
    return run(matrix.threads, list(sliced(finish, entities, costs)), job.progress)


@compiled
def rank(join: Join, scratch: Scratch, entities: Any, rows: Output) -> int:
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
