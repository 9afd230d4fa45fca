"""Ranked lists for many users: the votes and candidates stages, and the reasons for each item.

A vote goes from a user, through a reason, to an item. It is the product of the two weights.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlsim.arrays import to_numpy
from sqlsim.kernel.axis import Axis, shared_axis
from sqlsim.kernel.lists import ENTRY, Lists, grouped
from sqlsim.kernel.native import at, call, compiled, helper
from sqlsim.kernel.program import compile_sort_key
from sqlsim.kernel.shortlists import (
    Shortlists,
    Sorter,
    append,
    clear,
    new_shortlists,
    new_sorter,
    pick,
    place_of,
    prune,
    sort,
    tie_of,
)
from sqlsim.kernel.threads import PerThread, Progress, run, sliced

REASONS = 3
NOBODY = -1
LINK_SETS = 5  # as recommend_all.sql numbers reasons


class Ballot(NamedTuple):
    """Arrow tables, from the steps of recommend_all.sql that have these names."""

    user_reasons: Any  # from, to, weight
    reason_items: Any
    seen_items: Any
    bonuses: Any = None  # item, and what is added to its votes if they sum to more than 0
    item_boosts: Any = None  # item, and the factor on that total
    item_families: Any = None  # item, and a family's number from 0
    reason_ids: Any = None  # a reason is its id's place here, times LINK_SETS, plus its set


class Inputs(NamedTuple):
    """What all threads read."""

    reasons: Lists  # by user
    items: Lists  # by reason
    seen: Lists  # by user
    families: Lists  # by item
    item_places: Any  # in id order
    reason_places: Any
    bonuses: Any  # by item
    factors: Any


class Scratch(NamedTuple):
    """What each thread has to itself."""

    totals: Any  # by item; all zero between users
    met: Any
    picked: Any
    scores: Any
    keys: Any  # that those sort by
    leaders: Any  # by family: its best candidate. All NOBODY between users
    best: Shortlists
    sorter: Sorter
    slots: Any  # by item: its place in the user's list
    floors: Any  # by item: for its reasons. NaN, which no vote reaches, if it is not listed
    because: Shortlists  # by slot
    because_sorter: Sorter


def recommend(ballot: Ballot, n: int, sort_key: str, threads: int, progress: Progress) -> Any:
    """The best n of each user."""
    to_reasons, to_items, seen, *_ = ballot
    users, seen_users = shared_axis(to_reasons[0], seen[0])
    reasons, voters = shared_axis(to_reasons[1], to_items[0])
    items, seen_items = shared_axis(to_items[1], seen[1])
    places, names = reasons.places, reasons.sorted_ids
    if ballot.reason_ids is not None:
        places = (to_numpy(reasons.ids) // LINK_SETS).astype(places.dtype)
        names = ballot.reason_ids["id"].combine_chunks()
    inputs = Inputs(
        grouped(users, reasons, to_reasons[2], threads),
        grouped(voters, items, to_items[2], threads),
        grouped(seen_users, seen_items, seen[2], threads),
        _families_of(items, ballot.item_families),
        items.places,
        places,
        _by_item(items, ballot.bonuses, 0),
        _by_item(items, ballot.item_boosts, 1),
    )
    n, (routine, _library) = max(1, min(n, len(items))), compile_sort_key(sort_key)
    scratches = PerThread(partial(_new_scratch, inputs, n, routine))

    def lists_of(part: Any) -> Any:
        numbers, scores = np.empty((3 + REASONS, len(part) * n), np.int32), np.empty(len(part) * n)
        count = _write_lists(inputs, scratches.mine(), part, items.in_id_order, numbers, scores)
        user, item, rank, *because = numbers[:, :count]
        named = {"user_id": users.ids.take(user), "item_id": items.ids.take(item)}
        named |= {"score": scores[:count], "rank": rank}
        for turn, places in enumerate(because, 1):
            named[f"because_{turn}"] = names.take(pa.array(places, mask=places < 0))
        return pa.record_batch(named)

    votes = np.diff(inputs.reasons.starts) * len(to_items) / max(1, len(reasons)) + 100 * n
    tasks = sliced(lists_of, users.in_id_order, votes[users.in_id_order])
    return pa.Table.from_batches(run(threads, list(tasks), progress))


def _by_item(items: Axis, rows: Any, otherwise: float) -> Any:
    numbers = np.full(len(items), float(otherwise))
    if rows:
        found = pc.index_in(items.ids, rows[0].cast(items.ids.type))
        numbers[:] = rows[1].take(found).fill_null(otherwise).to_numpy()
    return numbers


def _families_of(items: Axis, rows: Any) -> Lists:
    entries, members = np.zeros(len(rows or ()), ENTRY), np.zeros(0, int)
    if rows:
        members = to_numpy(pc.index_in(rows[0].cast(items.ids.type), items.ids))
        entries["number"] = to_numpy(rows[1])[members.argsort()]
    return Lists(np.append(0, np.bincount(members, minlength=len(items)).cumsum()), entries)


def _new_scratch(inputs: Inputs, n: int, routine: int) -> Scratch:
    items = len(inputs.bonuses)
    return Scratch(
        totals=np.zeros(items),
        met=np.empty(items + 1, np.uint32),
        picked=np.empty(items + 1, np.uint32),
        scores=np.empty(items + 1),
        keys=np.empty(items + 1),
        leaders=np.full(len(inputs.families.entries), NOBODY),
        best=new_shortlists(1, n),
        sorter=new_sorter(n, routine),
        slots=np.zeros(items, np.int64),
        floors=np.full(items, np.nan),
        because=new_shortlists(n, REASONS),
        because_sorter=new_sorter(REASONS, routine),
    )


@compiled
def _write_lists(
    inputs: Inputs, scratch: Scratch, users: Any, by_place: Any, out: Any, scores: Any
) -> int:
    """Fill `scores`, and the rows of `out` with user, item, rank and reasons. Counts them."""
    best, because, end = scratch.best, scratch.because, 0
    for user in users:
        _keep_best(inputs, scratch, _candidates(inputs, scratch, user))
        for slot in range(best.sizes[0]):
            item = by_place[place_of(best.ties[0, slot])]
            scratch.slots[item], scratch.floors[item] = slot, -np.inf
        _explain(inputs, scratch, user)
        for slot in range(best.sizes[0]):
            item = by_place[place_of(best.ties[0, slot])]
            scratch.floors[item] = np.nan
            out[0, end], out[1, end], out[2, end] = user, item, slot + 1
            scores[end] = best.scores[0, slot]
            sort(because, slot, scratch.because_sorter)
            for i in range(REASONS):
                out[3 + i, end] = place_of(because.ties[slot, i]) if i < because.sizes[slot] else -1
            clear(because, slot)
            end += 1
        clear(best, 0)
    return end


@compiled
def sum_votes(reasons: Lists, items: Lists, out: Any) -> None:
    """Fill each user's row of `out` with the total of the votes for every item."""
    for user in range(len(out)):
        out[user] = 0
        _add_votes(reasons, user, items, out[user])


@helper
def _add_votes(reasons: Lists, user: int, items: Lists, totals: Any) -> int:
    """The sum that every list rests on. Counts the votes."""
    votes = 0
    for reason in reasons.entries[reasons.starts[user] : reasons.starts[user + 1]]:
        listed = items.entries[items.starts[reason.number] : items.starts[reason.number + 1]]
        for entry in listed:
            totals[entry.number] += reason.value * entry.value
        votes += len(listed)
    return votes


@helper
def _candidates(inputs: Inputs, scratch: Scratch, user: int) -> int:
    """Put the unseen items that have votes in `met`, and their totals in `scores`."""
    reasons, items, seen, totals = inputs.reasons, inputs.items, inputs.seen, scratch.totals
    votes = _add_votes(reasons, user, items, totals)
    for entry in seen.entries[seen.starts[user] : seen.starts[user + 1]]:
        totals[entry.number] = 0
    count = 0
    if votes > len(totals):  # it is quicker to look at every item than at every vote
        for item in range(len(totals)):
            count = _take(scratch, item, count)
        return count
    for reason in reasons.entries[reasons.starts[user] : reasons.starts[user + 1]]:
        for entry in items.entries[items.starts[reason.number] : items.starts[reason.number + 1]]:
            count = _take(scratch, entry.number, count)
    return count


@helper
def _take(scratch: Scratch, item: int, count: int) -> int:
    total, end = scratch.totals[item], np.uint64(count)
    scratch.met[end], scratch.scores[end], scratch.totals[item] = item, total, 0
    return count + int(total > 0)


@helper
def _keep_best(inputs: Inputs, scratch: Scratch, count: int) -> None:
    for i in range(count):
        item = scratch.met[i]
        scratch.scores[i] = (scratch.scores[i] + inputs.bonuses[item]) * inputs.factors[item]
    if len(inputs.families.entries):
        _one_per_family(inputs, scratch, count)
    for i in scratch.picked[: pick(scratch.scores, count, scratch.sorter, scratch.picked)]:
        tie = tie_of(0.0, inputs.item_places[scratch.met[i]])
        if append(scratch.best, 0, scratch.scores[i], tie):
            prune(scratch.best, 0, scratch.sorter)
    sort(scratch.best, 0, scratch.sorter)


@helper
def _one_per_family(inputs: Inputs, scratch: Scratch, count: int) -> None:
    """Take the score from each candidate that is not the best of all its families."""
    (starts, families), places = inputs.families, inputs.item_places
    met, keys, leaders = scratch.met, scratch.keys, scratch.leaders
    call(scratch.sorter.sort_keys, (at(scratch.scores, 0), at(keys, 0), count))
    for i in range(count):
        for family in families[starts[met[i]] : starts[met[i] + 1]]:
            best = leaders[family.number]
            if best == NOBODY or (keys[i], places[met[best]]) > (keys[best], places[met[i]]):
                leaders[family.number] = i
    for i in range(count):
        for family in families[starts[met[i]] : starts[met[i] + 1]]:
            if leaders[family.number] != i:
                scratch.scores[i] = np.nan
    for item in met[:count]:
        for family in families[starts[item] : starts[item + 1]]:
            leaders[family.number] = NOBODY


@helper
def _explain(inputs: Inputs, scratch: Scratch, user: int) -> None:
    """Offer each vote for a chosen item to that item's reasons."""
    reasons, items, floors = inputs.reasons, inputs.items, scratch.floors
    for reason in reasons.entries[reasons.starts[user] : reasons.starts[user + 1]]:
        tie = tie_of(0.0, inputs.reason_places[reason.number])
        for entry in items.entries[items.starts[reason.number] : items.starts[reason.number + 1]]:
            item, vote = entry.number, reason.value * entry.value
            if vote >= floors[item] and _offer(scratch.because, scratch.slots[item], vote, tie):
                floors[item] = prune(scratch.because, scratch.slots[item], scratch.because_sorter)


@helper
def _offer(because: Shortlists, slot: int, vote: float, tie: int) -> bool:
    """As `append`, but an id that votes under several signals keeps only its greatest vote."""
    for i in range(because.sizes[slot]):
        if because.ties[slot, i] == tie:
            because.scores[slot, i] = max(because.scores[slot, i], vote)
            return False
    return append(because, slot, vote, tie)
