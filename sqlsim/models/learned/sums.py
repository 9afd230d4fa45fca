"""The inner loops, in NumPy. `native_sums` has the same ones as machine code."""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from sqlsim.models.learned.history import Array

Sums = ModuleType  # this one, or `native_sums`
CELLS_SOLVED = 2**17  # in one call: they should stay in the cache


class Sparse(NamedTuple):
    """A matrix by rows. Row r is `columns` and `values` from `starts[r]` to `starts[r + 1]`."""

    starts: Array
    columns: Array
    values: Array

    @classmethod
    def of(cls, height: int, rows: Array, columns: Array, values: Array) -> "Sparse":
        """From entries in any order, which each row keeps."""
        columns = columns.astype(np.int32, copy=False)
        if (rows[1:] >= rows[:-1]).all():
            return cls(rows.searchsorted(np.arange(height + 1, dtype=rows.dtype)), columns, values)
        starts, order = grouped(rows, height)
        return cls(starts, columns[order], values[order])


def grouped(keys: Array, size: int) -> tuple[Array, Array]:
    """Where each key's run starts, and the stable order that makes those runs."""
    return starts_of(np.bincount(keys, minlength=size)), stable_order(keys)


def stable_order(keys: Array) -> Array:
    """Of whole numbers from 0, which must leave room in 63 bits for their places."""
    order, bits = keys.astype(np.int64), len(keys).bit_length()
    order <<= bits
    order |= np.arange(len(keys), dtype=np.uint32)
    order.sort()  # several times as fast as a stable argsort
    order &= 2**bits - 1
    return order


def starts_of(lengths: Array) -> Array:
    return np.concatenate([[0], lengths.cumsum()])


def sum_votes(owned: Sparse, links: Sparse, out: Array) -> None:
    """Fill each user's row of `out` with the votes for each target: `owned` times `links`."""
    for user in range(len(out)):
        out[user] = _row_of_product(owned, links, user, out.shape[1])


def gather(
    by_item: Sparse, by_user: Sparse, places: Sparse, sets: Array, out: Array, scratch: Array
) -> None:
    """Fill each row of `out` with the co-occurrence sums among a set, as a packed lower triangle.

    `sets` has ascending items in each row, and `places` has each item's sets and its position in
    them. An item's sums are made once for all of its sets, and no more than one item's are held.
    """
    for item in np.flatnonzero(np.diff(places.starts)).tolist():
        sums = _row_of_product(by_item, by_user, item, len(scratch))
        own = slice(places.starts[item], places.starts[item + 1])
        positions = places.values[own]
        rows = np.repeat(places.columns[own], positions + 1)
        earlier = ranges(np.zeros_like(positions), positions + 1)
        cells = ranges(positions * (positions + 1) // 2, positions + 1)
        out[rows, cells] = sums[sets[rows, earlier]]


def solve(triangles: Array, lengths: Array, penalty: float, relative: float, sides: Array) -> None:
    """Solve each system, with the penalties on its diagonal, in place of its right side."""
    across = np.arange(sides.shape[1])
    later, earlier = np.maximum.outer(across, across), np.minimum.outer(across, across)
    cells = later * (later + 1) // 2 + earlier
    step = max(CELLS_SOLVED // cells.size, 1)
    for start in range(0, len(sides), step):
        rows = slice(start, start + step)
        width = lengths[rows].max()
        systems = triangles[rows].take(cells[:width, :width], axis=1)
        diagonals = np.einsum("tii->ti", systems)
        diagonals += penalty + relative * diagonals
        sides[rows, :width] = np.linalg.solve(systems, sides[rows, :width, None])[..., 0]


def _row_of_product(left: Sparse, right: Sparse, row: int, width: int) -> Array:
    own = slice(left.starts[row], left.starts[row + 1])
    firsts = right.starts[left.columns[own]]
    lengths = right.starts[left.columns[own] + 1] - firsts
    entries = ranges(firsts, lengths)
    terms = np.repeat(left.values[own], lengths) * right.values[entries]
    return np.bincount(right.columns[entries], terms, width)


def ranges(firsts: Array, lengths: Array) -> Array:
    """`range(first, first + length)` for each, end to end."""
    offsets: Array = np.repeat(firsts - lengths.cumsum() + lengths, lengths)
    return offsets + np.arange(len(offsets))
