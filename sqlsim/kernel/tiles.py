"""A few entities' values laid out densely, so that one rating meets them all at once."""

from typing import Any

import numpy as np

from sqlsim.kernel.lists import Lists
from sqlsim.kernel.native import compiled
from sqlsim.kernel.summing import ABSENT, TILE_BYTES

TILE_COST = 2.5  # of streaming one rating against a tile, in joined rows


def new_tile(raters: int, lanes: int) -> Any:
    """A row of lanes for each rater, starting on a cache line."""
    room = np.empty((raters + 1) * TILE_BYTES, np.uint8)
    aligned = room[-room.ctypes.data % TILE_BYTES :][: raters * TILE_BYTES]
    return aligned.view(f"f{TILE_BYTES // lanes}").reshape(raters, lanes)


def lay_out(by_entity: Lists, entities: Any, tile: Any) -> int:
    """Give each of the entities a lane. Returns the tile's address."""
    tile.fill(ABSENT)
    _lay_out(by_entity, entities, tile)
    return int(tile.ctypes.data)


@compiled
def _lay_out(by_entity: Lists, entities: Any, tile: Any) -> None:
    starts, entries = by_entity
    for lane, entity in enumerate(entities):
        for i in range(starts[entity], starts[entity + 1]):
            tile[entries[i].number, lane] = entries[i].value + 0.0  # never ABSENT
