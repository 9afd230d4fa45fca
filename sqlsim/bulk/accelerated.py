"""Score many entities in a snapshot with the kernel. Importing this imports Numba."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsim.bulk.scorer import Scorer, warn_if_long
from sqlsim.costs import JOINED_ROWS_A_SECOND
from sqlsim.data.snapshot import Snapshot
from sqlsim.kernel.matrix import Matrix, Repeats
from sqlsim.kernel.recipe import Recipe, value_recipe
from sqlsim.kernel.search import Search
from sqlsim.kernel.syntax import Unsupported
from sqlsim.kernel.values import revalue
from sqlsim.metrics.definition import Definition
from sqlsim.metrics.formula import Formula
from sqlsim.metrics.vocabulary import SIDES
from sqlsim.progress import progress
from sqlsim.rendering.dialects import DUCKDB
from sqlsim.rendering.expressions import substitute
from sqlsim.rendering.templates import environment

BLOCK_PAIRS = 2_000_000


class Accelerated(Scorer):
    route = "kernel"

    def __init__(self, snapshot: Snapshot, definition: Definition) -> None:
        super().__init__(snapshot, definition)
        self.matrix = ratings = self._ratings()
        snapshot.refuse_negatives(self.formula)
        try:
            revalue(self.matrix, value_recipe(_in_full(self.formula)))
        except Unsupported:
            self.matrix = self._matrix(self._stage("values"))
        self.search = Search(Recipe.of(self.formula), self.matrix, ratings)
        self.matrix.forget_columns()

    def _ratings(self) -> Matrix:
        """Listing the copied rows by entity shows whether they need merging, at no extra cost."""
        if copied := self.snapshot.uncapped(self.of):
            with suppress(Repeats):
                matrix = self._matrix(copied)
                self.snapshot.settle(has_repeats=False)
                return matrix
            self.snapshot.settle(has_repeats=True)
        return self._matrix(self._stage("ratings"))

    def _matrix(self, columns: list[Any]) -> Matrix:
        ids, raters, *_, values = columns
        return Matrix(ids, raters, values.cast(pa.float64()), self.snapshot.threads)

    def _stage(self, name: str) -> list[Any]:
        return list(self.db.export(self.snapshot.stage(name, self.of, self.formula)).columns)

    def profiles(self) -> pa.Table:
        return self._profiles

    @cached_property
    def _profiles(self) -> pa.Table:
        matrix, traits = self.matrix, self.search.traits
        self.db.register("raters", pa.table({"id": matrix.raters.ids}))
        hashes = self.db.export("SELECT hash(id) AS hash FROM raters")["hash"].to_numpy()
        parts = {f"trait_{at}": traits[:, at] for at in range(traits.shape[1])}
        parts |= {"id": matrix.entities.ids, "contents": matrix.fingerprints(hashes.copy())}
        self.db.register("parts", pa.table(parts))
        found = self.db.export("SELECT id, hash(*COLUMNS(*)) AS fingerprint FROM parts")
        return found.append_column("joined", [matrix.reach])

    def top(self, k: int, ids: pa.ChunkedArray | None = None) -> pa.Table:
        if ids is None:
            warn_if_long(self.matrix.joined_rows / JOINED_ROWS_A_SECOND[self.route], self.route)
        with progress("Scoring", 1) as advance:
            return self.search.top(k, ids, advance)

    def whole_lists(self, ids: pa.ChunkedArray) -> Iterator[pa.Table]:
        return (self.search.top(None, block) for block in self._blocks(ids))

    def towards(self, ids: pa.ChunkedArray) -> Iterator[pa.Table]:
        return map(self.search.towards, self._blocks(ids))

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
