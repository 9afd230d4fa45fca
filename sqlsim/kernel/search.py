"""The kernel's front door: the neighbours of a matrix's entities under one formula."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlsim.arrays import to_numpy
from sqlsim.kernel import halved, ranked, rowwise
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.program import Program, compile_program
from sqlsim.kernel.recipe import Recipe
from sqlsim.kernel.threads import Progress
from sqlsim.kernel.traits import tabulate

_table = pa.Table.from_batches


class Search:
    """Results are Arrow tables of id, neighbour_id, score, overlap and rank, by id and rank."""

    def __init__(self, recipe: Recipe, matrix: Matrix, rated: Matrix) -> None:
        """`matrix` holds the values, and `rated` was made from the ratings. They may be one."""
        self.matrix, entities = matrix, matrix.entities
        largest, most_shared = matrix.largest_half, int(entities.counts.max(initial=1))
        narrow = recipe.fits_four_bytes(largest, most_shared)
        self.program = compile_program(recipe, narrow, recipe.shift_invariant and largest == np.inf)

        self._is_ranked = recipe.pair_value is not None
        self._by_rows = partial(ranked.top, recipe) if self._is_ranked else rowwise.top

        self._rated = rated
        self.traits = tabulate(recipe.traits, len(entities), self._statistic)

    def _statistic(self, name: str) -> Any:
        """What a score may know of each entity. Only `squares` is of its values."""
        matrix, rated = self.matrix, self._rated
        if rated is matrix or name == "squares":
            return matrix.statistic(matrix.entities, name)
        found = np.broadcast_to(rated.statistic(rated.entities, name), len(rated.entities))
        return found[to_numpy(pc.index_in(matrix.entities.ids, rated.entities.ids))]

    def top(self, k: int | None, of: Any = None, progress: Progress | None = None) -> Any:
        """The best k neighbours of the ids in `of`. None is every neighbour, or every id."""
        k = self._at_most(k)
        if of is None and not self._is_ranked and halved.suits(self.matrix, k):
            return _table(halved.top(*self._job, k, progress))
        axis = self.matrix.entities
        entities = axis.in_id_order if of is None else axis.find(of)
        return _table(self._by_rows(*self._job, k, entities, progress))

    @property
    def _job(self) -> tuple[Program, Matrix, Any]:
        return self.program, self.matrix, self.traits

    def _at_most(self, k: int | None) -> int:
        everyone = max(1, len(self.matrix.entities) - 1)
        return everyone if k is None else min(k, everyone)
