"""What all ways of joining share: their inputs, scratch space, and the finished rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sqlsim.arrays import to_arrow
from sqlsim.kernel import shortlists
from sqlsim.kernel.lists import Lists
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.native import AHEAD, CACHE_LINE, at, call, helper, prefetch
from sqlsim.kernel.program import Program, Routines
from sqlsim.kernel.scoring import WIDTH
from sqlsim.kernel.shortlists import Shortlists, Sorter
from sqlsim.kernel.threads import Progress

FORWARD, REVERSE, OVERLAP = range(3)  # the rows of Scratch.scores
MEMORY = 2**29  # bytes for all threads' shortlists, and as much for tiles
ROW_COST = 100  # of sorting and writing one finished row, in joined rows


class Join(NamedTuple):
    """What all threads read."""

    routines: Routines
    by_entity: Lists
    by_rater: Lists
    traits: Any
    places: Any  # of each entity, in id order


class Scratch(NamedTuple):
    """What each thread has to itself."""

    sums: Any  # with each other entity; all zero between entities
    others: Any  # the numbers of the entities to score
    picked: Any  # places among the scores
    scores: Any
    lists: Shortlists
    sorter: Sorter


class Output(NamedTuple):
    """Finished rows, in which an entity is its place in id order."""

    id: Any
    neighbour_id: Any
    score: Any
    overlap: Any
    rank: Any


class Job(NamedTuple):
    """A request for the best k of each entity."""

    program: Program
    matrix: Matrix
    traits: Any
    k: int
    progress: Progress | None

    def join(self, by_rater: Lists) -> Join:
        by_entity, places = self.matrix.by_entity, self.matrix.entities.places
        return Join(self.program.routines, by_entity, by_rater, self.traits, places)

    def scratch(self, lists: int) -> Scratch:
        program, entities = self.program, len(self.matrix.entities)
        return Scratch(
            np.zeros((entities + program.summing.lanes, program.summing.slots)),
            np.arange(entities + 1, dtype=np.uint32),
            np.empty(entities + 1, np.uint32),
            np.empty((3, entities + WIDTH)),
            shortlists.new_shortlists(lists, self.k),
            shortlists.new_sorter(self.k, program.routines.sort_keys),
        )


def collect(sorted_ids: Any, most: int, write: Callable[[Output], int]) -> Any:
    """A record batch of the rows that `write` fills in and counts."""
    rows = Output(*(np.empty(most, kind) for kind in ("u4", "u4", "f8", "i4", "i4")))
    count = write(rows)
    ids = [sorted_ids.take(to_arrow(column[:count])) for column in rows[:2]]
    # A view of the filled part would keep the empty part in memory too.
    rest = [each[:count] if 2 * count > most else each[:count].copy() for each in rows[2:]]
    return pa.record_batch([*ids, *map(to_arrow, rest)], Output._fields)


@helper
def look_ahead(by_rater: Lists, entries: Any, i: int) -> None:
    """Ask for the lists of the raters that come soon after entry i."""
    last = len(entries) - 1
    prefetch(at(by_rater.starts, entries[min(i + AHEAD, last)].number))
    rater = entries[min(i + AHEAD // 2, last)].number
    start = at(by_rater.entries, by_rater.starts[rater])
    end = at(by_rater.entries, by_rater.starts[np.uint64(rater + 1)]) - 1
    for line in range(8):  # the processor follows a longer list by itself
        prefetch(min(start + line * CACHE_LINE, end))


@helper
def score_pairs(join: Join, scratch: Scratch, entity: int, first: int, count: int) -> None:
    """Fill `scratch.scores` from the sums with `count` of its others, from `first` on."""
    others, sums, traits = at(scratch.others, first), at(scratch.sums, 0), at(join.traits, 0)
    outputs = at(scratch.scores, 0), scratch.scores.shape[1]
    call(join.routines.scores, (entity, others, count, sums, traits, *outputs))


@helper
def write_best(
    join: Join, scratch: Scratch, entity: int, count: int, rows: Output, end: int
) -> int:
    """Write an entity's list from all of its scores, which are with `scratch.others`."""
    lists, sorter, scores = scratch.lists, scratch.sorter, scratch.scores
    for i in scratch.picked[: shortlists.pick(scores[FORWARD], count, sorter, scratch.picked)]:
        tie = shortlists.tie_of(scores[OVERLAP, i], join.places[scratch.others[i]])
        if shortlists.append(lists, 0, scores[FORWARD, i], tie):
            shortlists.prune(lists, 0, sorter)
    return write_list(lists, 0, sorter, join.places[entity], rows, end)


@helper
def write_list(
    lists: Shortlists, row: int, sorter: Sorter, place: int, rows: Output, end: int
) -> int:
    """Empty a list into `rows`, from `end` on. Returns the new end."""
    shortlists.sort(lists, row, sorter)
    for i in range(lists.sizes[row]):
        rows.id[end] = place
        rows.neighbour_id[end] = shortlists.place_of(lists.ties[row, i])
        rows.score[end] = lists.scores[row, i]
        rows.overlap[end] = lists.ties[row, i] >> 32
        rows.rank[end] = i + 1
        end += 1
    shortlists.clear(lists, row)
    return end
