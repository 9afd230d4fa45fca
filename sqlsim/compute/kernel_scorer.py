"""Score many entities in a copy with the kernel."""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsim.compute.scorer import Scorer, summary_of
from sqlsim.kernel.matrix import Matrix, Repeats
from sqlsim.kernel.recipe import Recipe, value_recipe
from sqlsim.kernel.search import Search
from sqlsim.kernel.syntax import Unsupported
from sqlsim.kernel.values import revalue
from sqlsim.lazy import cached_property
from sqlsim.models.formula import Formula
from sqlsim.models.vocabulary import SIDES
from sqlsim.progress import progress
from sqlsim.query.dialects import DUCKDB
from sqlsim.query.expressions import substitute
from sqlsim.query.renderer import environment
from sqlsim.source.checks import refuse_negatives
from sqlsim.source.columns import hashes
from sqlsim.source.copy import Copy

BLOCK_PAIRS = 2_000_000


class KernelScorer(Scorer):
    route = "kernel"

    def __init__(self, copy: Copy, of: str, formula: Formula) -> None:
        super().__init__(copy, of, formula)
        as_copied = self._as_copied()
        self._has_no_repeats = as_copied is not None
        self.matrix = ratings = as_copied or self._matrix("ratings", "rating")
        if ratings.statistic(ratings.entities, "global_lowest") < 0:
            refuse_negatives(copy, formula)
        try:
            revalue(self.matrix, value_recipe(_in_full(formula)))
        except Unsupported:
            self.matrix = self._matrix("values", "value")
        self.entities = len(self.matrix.entities)
        self.search = Search(Recipe.of(formula), self.matrix, ratings)
        self.matrix.forget_columns()

    def _as_copied(self) -> Matrix | None:
        """Listing the copied rows by entity shows whether they need merging, at no extra cost."""
        if whole := self.copy.whole(self.of):
            with suppress(Repeats):
                return self._of_columns(*whole)
        return None

    def _matrix(self, stage: str, value: str) -> Matrix:
        rows = self.copy.export(f"stages/{stage}", self.plan)
        return self._of_columns(rows["id"], rows["rater"], rows[value])

    def _of_columns(self, ids: Any, raters: Any, values: Any) -> Matrix:
        return Matrix(ids, raters, values.cast(pa.float64()), self.copy.threads)

    def summary(self) -> tuple[float | None, pa.Table]:
        if not self._has_no_repeats:
            return super().summary()
        place = self.copy.without_repeats()
        with closing(place.db):
            return summary_of(place)

    def profiles(self) -> pa.Table:
        return self._profiles

    @cached_property
    def _profiles(self) -> pa.Table:
        matrix, ids = self.matrix, self.matrix.entities.ids
        contents = matrix.fingerprints(hashes(matrix.raters.ids).copy())
        fingerprints = hashes(*self.search.traits.T, ids, contents)
        return pa.table({"id": ids, "fingerprint": fingerprints, "joined": matrix.reach})

    def top(self, k: int, ids: pa.ChunkedArray | None = None) -> pa.Table:
        if ids is None:
            self.warn_if_long(self.matrix.joined_rows)
        with progress("Scoring", 1) as advance:
            return self.search.top(k, ids, advance)

    def whole_lists(self, ids: pa.ChunkedArray) -> Iterator[pa.Table]:
        return (self.search.top(None, block) for block in self._blocks(ids))

    def around(self, k: int, ids: pa.ChunkedArray) -> Iterator[tuple[pa.Table, pa.Table]]:
        for block in self._blocks(ids):
            yield from self.search.around(k, block)

    def _blocks(self, ids: pa.ChunkedArray) -> Iterator[pa.Array]:
        axis = self.matrix.entities
        numbers = axis.find(ids)
        pairs = self.matrix.reach[numbers].clip(max=len(axis))
        cuts = np.flatnonzero(np.diff(pairs.cumsum() // BLOCK_PAIRS)) + 1
        return (axis.ids.take(block) for block in np.split(numbers, cuts))


def _in_full(formula: Formula) -> str:
    """The value, with each centred rating written out as the values stage writes it."""
    centred = {f"rating_minus_{side}_mean": macro("rating_minus_mean", side) for side in SIDES}
    return substitute(formula.value, centred)


def macro(name: str, argument: str) -> str:
    """An expression from macros.sql, so that the kernel and SQL share one definition."""
    return str(getattr(environment(DUCKDB).get_template("macros.sql").module, name)(argument))
