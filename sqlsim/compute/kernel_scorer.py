"""Score many entities in a snapshot with the kernel. Importing this imports Numba."""

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from sqlsim.compute.costs import JOINED_ROWS_A_SECOND
from sqlsim.compute.scorer import Scorer, warn_if_long
from sqlsim.engines.duck import DuckDB
from sqlsim.kernel.matrix import Matrix, Repeats
from sqlsim.kernel.recipe import Recipe, value_recipe
from sqlsim.kernel.search import Search
from sqlsim.kernel.syntax import Unsupported
from sqlsim.kernel.texts import encoded
from sqlsim.kernel.values import revalue
from sqlsim.models.definition import Definition
from sqlsim.models.formula import Formula
from sqlsim.models.vocabulary import SIDES
from sqlsim.progress import progress
from sqlsim.query.dialects import DUCKDB
from sqlsim.query.expressions import substitute
from sqlsim.query.renderer import environment, opposite, render
from sqlsim.source.columns import hashes
from sqlsim.source.snapshot import Snapshot

BLOCK_PAIRS = 2_000_000
SCALE = ("lowest", "highest", "mean")  # the columns of the scale stage


class Accelerated(Scorer):
    route = "kernel"

    def __init__(self, snapshot: Snapshot, definition: Definition) -> None:
        super().__init__(snapshot, definition)
        self.matrix = ratings = self._ratings()
        self._scale = {n: ratings.statistic(ratings.entities, f"global_{n}") for n in SCALE}
        if self._scale["lowest"] < 0:
            snapshot.refuse_negatives(self.formula)
        try:
            revalue(self.matrix, value_recipe(_in_full(self.formula)))
        except Unsupported:
            self.matrix = self._matrix(self._stage("values"))
        self.search = Search(Recipe.of(self.formula), self.matrix, ratings)
        self.matrix.forget_columns()

    def _ratings(self) -> Matrix:
        """Listing the copied rows by entity shows whether they need merging, at no extra cost."""
        if copied := self.snapshot.uncapped(self.of, encoded):
            with suppress(Repeats):
                matrix = self._matrix(copied)
                self.snapshot.settle(has_repeats=False)
                return matrix
            self.snapshot.settle(has_repeats=True)
        return self._matrix(self._stage("ratings"))

    def _matrix(self, columns: list[Any]) -> Matrix:
        ids, raters, *_, values = columns
        axes = self.of, opposite(self.of)
        types = [pa.int64() if self.snapshot.is_narrowed(axis) else None for axis in axes]
        return Matrix(ids, raters, values.cast(pa.float64()), self.snapshot.threads, types)

    def _stage(self, name: str) -> list[Any]:
        return list(self.db.export(self.snapshot.stage(name, self.of, self.formula)).columns)

    def liked(self) -> float | None:
        """The matrix has the scale already, which saves a pass over the ratings."""
        scale = ", ".join(f"'{value}'::DOUBLE AS {name}" for name, value in self._scale.items())
        sql = render("queries/stage", DUCKDB, {"scale": f"(SELECT {scale})"}, stage="liked")
        with closing(DuckDB.calculator()) as db:
            return db.value(sql) if self.snapshot.source.rating else None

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
            warn_if_long(self.matrix.joined_rows / JOINED_ROWS_A_SECOND[self.route], self.route)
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
