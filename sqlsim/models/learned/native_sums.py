"""The loops of `sums` as machine code. They add the same terms in the same order."""

import numpy as np

from sqlsim.kernel import voting
from sqlsim.kernel.lists import ENTRY, Lists
from sqlsim.kernel.native import at, compiled, prefetch
from sqlsim.models.learned.history import Array
from sqlsim.models.learned.sums import Sparse


def sum_votes(owned: Sparse, links: Sparse, out: Array) -> None:
    """By the loop that makes whole tables of lists."""
    voting.sum_votes(_lists(owned), _lists(links), out)


def _lists(rows: Sparse) -> Lists:
    entries = np.empty(len(rows.columns), ENTRY)
    entries["number"], entries["value"] = rows.columns, rows.values
    return Lists(rows.starts, entries)


@compiled
def gather(
    by_item: Sparse, by_user: Sparse, places: Sparse, sets: Array, out: Array, sums: Array
) -> None:
    """A lower triangle needs only the items before each, so popular items are quick to sum."""
    for item in range(len(places.starts) - 1):
        if places.starts[item] == places.starts[item + 1]:
            continue
        users = by_item.columns[by_item.starts[item] : by_item.starts[item + 1]]
        terms = 0
        for a, user in enumerate(users):
            if a + 4 < len(users):
                ahead = by_user.starts[users[a + 4]]
                prefetch(at(by_user.columns, ahead))
                prefetch(at(by_user.values, ahead))
            factor = by_item.values[by_item.starts[item] + a]
            first = by_user.starts[user]
            theirs, values = by_user.columns[first:], by_user.values[first:]
            for b in range(len(theirs)):
                sums[np.uint32(theirs[b])] += factor * values[b]
                if theirs[b] == item:
                    terms += b
                    break

        for place in range(places.starts[item], places.starts[item + 1]):
            if place + 4 < len(places.columns):
                row, position = places.columns[place + 4], places.values[place + 4]
                for line in range(0, position + 1, 8):
                    prefetch(at(sets, row) + 4 * line)
                    prefetch(at(out, row) + 8 * (position * (position + 1) // 2 + line))
            row, position = places.columns[place], places.values[place]
            members, cells = sets[row], out[row, position * (position + 1) // 2 :]
            for earlier in range(position + 1):
                cells[earlier] = sums[np.uint32(members[earlier])]

        if terms * 8 > item:  # clear whichever way is shorter
            sums[: item + 1] = 0
        else:
            for user in users:
                for other in by_user.columns[by_user.starts[user] :]:
                    sums[np.uint32(other)] = 0
                    if other == item:
                        break
