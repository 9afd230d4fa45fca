"""The kernel's front door: the neighbours of a matrix's entities under one formula."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlsim.arrays import to_numpy
from sqlsim.kernel import halved, ranked, rowwise
from sqlsim.kernel.join import Job
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.program import compile_program
from sqlsim.kernel.recipe import Recipe
from sqlsim.kernel.threads import Progress
from sqlsim.kernel.values import tabulate


class Search:
    """Results are Arrow tables of id, neighbour_id, score, overlap and rank, by id and rank."""

    def __init__(self, recipe: Recipe, matrix: Matrix, rated: Matrix) -> None:
        """`matrix` holds the values, and `rated` was made from the ratings. They may be one."""
        self.recipe, self.matrix, self._rated = recipe, matrix, rated
        largest, most_shared = matrix.largest_half, int(matrix.entities.counts.max(initial=1))
        narrow = recipe.fits_four_bytes(largest, most_shared)
        self.program = compile_program(recipe, narrow, recipe.shift_invariant and largest == np.inf)
        self.traits = tabulate(recipe.traits, len(matrix.entities), self._statistic)

    def _statistic(self, name: str) -> Any:
        """What a score may know of each entity. Only `squares` is of its values."""
        matrix, rated = self.matrix, self._rated
        if rated is matrix or name == "squares":
            return matrix.statistic(matrix.entities, name)
        found = np.broadcast_to(rated.statistic(rated.entities, name), len(rated.entities))
        return found[to_numpy(pc.index_in(matrix.entities.ids, rated.entities.ids))]

    def top(self, k: int | None, of: Any = None, progress: Progress | None = None) -> Any:
        """The best k neighbours of the ids in `of`. None is every neighbour, or every id."""
        axis = self.matrix.entities
        everyone = max(1, len(axis) - 1)
        k = everyone if k is None else min(k, everyone)
        job = Job(self.program, self.matrix, self.traits, k, progress)
        entities = axis.in_id_order if of is None else axis.find(of)
        if self.recipe.pair_value is not None:
            return pa.Table.from_batches(ranked.top(job, entities, self.recipe))
        if of is None and halved.suits(self.matrix, k):
            return pa.Table.from_batches(halved.top(job))
        return pa.Table.from_batches(rowwise.top(job, entities, rowwise.rank))
