"""The loops of `sums` as machine code."""

import numpy as np

from sqlsim.kernel import voting
from sqlsim.kernel.lists import ENTRY, Lists
from sqlsim.kernel.native import AHEAD, at, compiled, helper, prefetch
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
        start, terms = by_item.starts[item], 0
        users = by_item.columns[start : by_item.starts[item + 1]]
        for a, user in enumerate(users):
            _look_ahead(by_user, by_item.columns, start + a)
            factor = by_item.values[start + a]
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


@helper
def _look_ahead(by_user: Sparse, users: Array, a: int) -> None:
    """Ask for the items of the users who come next, be it for this item or a later one."""
    last = len(users) - 1
    prefetch(at(by_user.starts, users[min(a + AHEAD, last)]))
    first = by_user.starts[users[min(a + AHEAD // 2, last)]]
    prefetch(at(by_user.columns, first))
    for line in range(0, 24, 8):
        prefetch(at(by_user.values, first + line))


def solve(triangles: Array, lengths: Array, penalty: float, relative: float, sides: Array) -> None:
    """LAPACK takes twice as long over systems this small, and needs them unpacked."""
    room = (sides.shape[1] // 4 + 2) * 4
    _solve(triangles, lengths, (penalty, relative), sides, np.zeros((room, room)), np.zeros(room))


@compiled(fastmath=True)
def _solve(
    triangles: Array,
    lengths: Array,
    penalties: tuple[float, float],
    sides: Array,
    rows: Array,
    reciprocals: Array,
) -> None:
    """Gaussian elimination from the last row up, so that a lower triangle is all that it reads."""
    for system, size in enumerate(lengths):
        side = sides[system]
        reciprocals[size:] = 0  # of the pivots: what an earlier system left in `rows` adds nothing
        for i in range(size - 1, -1, -1):
            row, cells = rows[i], triangles[system, i * (i + 1) // 2 :]
            for j in range(i + 1):
                row[j] = cells[j]
            row[i] += penalties[0] + penalties[1] * row[i]
            _eliminate(rows, reciprocals, i, size)
            reciprocals[i] = 1 / row[i]
            share = side[i] * reciprocals[i]
            for j in range(i):
                side[j] -= share * row[j]
        for i in range(size):
            row, rest = rows[i], side[i]
            for j in range(i):
                rest -= row[j] * side[j]
            side[i] = rest * reciprocals[i]


@helper
def _eliminate(rows: Array, reciprocals: Array, i: int, size: int) -> None:
    """Take the later rows out of row i, four at a time and in whole vectors."""
    row, padded = rows[i], (i // 4 + 1) * 4
    row[i + 1 : padded] = 0
    for p in range(i + 1, size, 4):
        a, b, c, d = rows[p], rows[p + 1], rows[p + 2], rows[p + 3]
        of_a, of_b = a[i] * reciprocals[p], b[i] * reciprocals[p + 1]
        of_c, of_d = c[i] * reciprocals[p + 2], d[i] * reciprocals[p + 3]
        for j in range(padded):
            row[j] -= of_a * a[j] + of_b * b[j] + of_c * c[j] + of_d * d[j]
