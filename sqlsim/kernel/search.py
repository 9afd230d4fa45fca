"""The kernel's front door: the neighbours of a matrix's entities under one formula."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsim.kernel import halved, rowwise
from sqlsim.kernel.join import FORWARD, REVERSE
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.native import at, call, compiled
from sqlsim.kernel.program import compile_program
from sqlsim.kernel.recipe import Recipe
from sqlsim.kernel.threads import Progress


class Search:
    """Results are Arrow tables of id, neighbour_id, score, overlap and rank.

    `statistics` maps each of `recipe.statistics` to a number, or to an array in the order of
    `matrix.entities.ids`. A search raises `Repeats` when a pair occurs twice in the matrix.
    """

    def __init__(self, recipe: Recipe, matrix: Matrix, statistics: Mapping[str, Any]) -> None:
        self.matrix, entities = matrix, matrix.entities
        largest, most_shared = matrix.largest_half, int(entities.counts.max(initial=1))
        narrow = recipe.fits_four_bytes(largest, most_shared)
        self.program = compile_program(recipe, narrow, recipe.shift_invariant and largest == np.inf)
        known = np.empty((len(entities), len(recipe.statistics)))
        for column, name in enumerate(recipe.statistics):
            known[:, column] = statistics[name]
        self.traits = np.empty((len(entities), len(recipe.traits)))
        _fill_traits(self.program.routines.traits, known, self.traits)

    def top(self, k: int | None, of: Any = None, progress: Progress | None = None) -> Any:
        """The best k neighbours of the ids in `of`. None is every neighbour, or every id."""
        k = self._at_most(k)
        if of is None and halved.suits(self.matrix, k):
            return pa.Table.from_batches(
                halved.top(self.program, self.matrix, self.traits, k, progress)
            )
        return self._rowwise(k, of, FORWARD, progress)

    def towards(self, neighbours: Any) -> Any:
        """Every row whose neighbour_id is one of `neighbours`, without its rank."""
        found = self._rowwise(self._at_most(None), neighbours, REVERSE, None)
        return found.select([1, 0, 2, 3]).rename_columns(found.column_names[:4])

    def _rowwise(self, k: int, of: Any, direction: int, progress: Progress | None) -> Any:
        axis = self.matrix.entities
        entities = np.arange(len(axis)) if of is None else axis.find(of)
        return pa.Table.from_batches(
            rowwise.top(self.program, self.matrix, self.traits, k, entities, direction, progress)
        )

    def _at_most(self, k: int | None) -> int:
        everyone = max(1, len(self.matrix.entities) - 1)
        return everyone if k is None else min(k, everyone)


@compiled
def _fill_traits(routine: int, statistics: Any, traits: Any) -> None:
    call(routine, (at(statistics, 0), at(traits, 0), len(traits)))
