"""The kernel's front door: the neighbours of a matrix's entities under one formula."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlsim.kernel import few, halved, rowwise
from sqlsim.kernel.join import FORWARD, REVERSE
from sqlsim.kernel.matrix import Matrix
from sqlsim.kernel.program import compile_program
from sqlsim.kernel.recipe import Recipe
from sqlsim.kernel.threads import Progress
from sqlsim.kernel.traits import tabulate


class Search:
    """Results are Arrow tables of id, neighbour_id, score, overlap and rank, by id and rank."""

    def __init__(self, recipe: Recipe, matrix: Matrix, rated: Matrix) -> None:
        """`matrix` holds the values, and `rated` was made from the ratings. They may be one."""
        self.matrix, entities = matrix, matrix.entities
        largest, most_shared = matrix.largest_half, int(entities.counts.max(initial=1))
        narrow = recipe.fits_four_bytes(largest, most_shared)
        self.program = compile_program(recipe, narrow, recipe.shift_invariant and largest == np.inf)

        def statistic(name: str) -> Any:
            if rated is matrix or name == "squares":
                return matrix.statistic(entities, name)
            found = np.broadcast_to(rated.statistic(rated.entities, name), len(rated.entities))
            return found[pc.index_in(entities.ids, rated.entities.ids).to_numpy()]

        self.traits = tabulate(recipe.traits, len(entities), statistic)

    def top(self, k: int | None, of: Any = None, progress: Progress | None = None) -> Any:
        """The best k neighbours of the ids in `of`. None is every neighbour, or every id."""
        k = self._at_most(k)
        if of is None and halved.suits(self.matrix, k):
            return pa.Table.from_batches(
                halved.top(self.program, self.matrix, self.traits, k, progress)
            )
        return self._one_sided(k, of, FORWARD, progress)

    def towards(self, neighbours: Any) -> Any:
        """Every row whose neighbour_id is one of `neighbours`, unranked and in any order."""
        found = self._one_sided(self._at_most(None), neighbours, REVERSE, None)
        return found.select([1, 0, 2, 3]).rename_columns(found.column_names[:4])

    def _one_sided(self, k: int, of: Any, direction: int, progress: Progress | None) -> Any:
        axis = self.matrix.entities
        entities = axis.in_id_order if of is None else axis.find(of)
        job = self.program, self.matrix, self.traits, k, entities, direction
        if of is not None and few.suits(self.matrix, self.program.summing.lanes, entities):
            return pa.Table.from_batches(few.top(*job))
        return pa.Table.from_batches(rowwise.top(*job, progress))

    def _at_most(self, k: int | None) -> int:
        everyone = max(1, len(self.matrix.entities) - 1)
        return everyone if k is None else min(k, everyone)
